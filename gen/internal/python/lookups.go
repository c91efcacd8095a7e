package python

import (
	"errors"
	"path"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/python"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// restoreItems undoes [specs.TakeItems]: each look-up's result gets the class that the resources' outputs have.
func restoreItems(files map[string][]byte, items map[string]string, options python.PackageInfo) error {
	var problems []error
	for function, item := range items {
		folder := options.ModuleNameOverrides[strings.Split(function, ":")[1]]
		file := path.Join(options.PackageName, folder, python.PyName(specs.TokenName(function))+".py")
		problems = append(problems,
			specs.Replace(files, file, "def item(self) -> Optional[_builtins.str]:", "def item(self) -> Optional['outputs."+specs.TokenName(item)+"']:"),
			specs.Replace(files, file, "isinstance(item, str):", "isinstance(item, dict):"),
			specs.Replace(files, file, "'item' to be a str", "'item' to be a dict"),
			specs.Replace(files, file, "from ... import _utilities\n", "from ... import _utilities\nfrom . import outputs\n"))
	}
	return errors.Join(problems...)
}

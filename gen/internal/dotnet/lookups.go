package dotnet

import (
	"errors"
	"path"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/cgstrings"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// restoreItems undoes [specs.TakeItems]: each look-up's result gets the class that the resources' outputs have.
func restoreItems(files map[string][]byte, items map[string]string, pkg string, namespaces map[string]string) error {
	var problems []error
	for function, item := range items {
		namespace := namespaces[strings.Split(function, ":")[1]]
		file := path.Join(strings.ReplaceAll(namespace, ".", "/"), cgstrings.UppercaseFirst(specs.TokenName(function))+".cs")
		class := "Pulumi." + namespaces[pkg] + ".Types.Outputs." + namespace + "." + specs.TokenName(item)
		problems = append(problems,
			specs.Replace(files, file, " string Item;", " "+class+"? Item;"),
			specs.Replace(files, file, " string item)", " "+class+"? item)"))
	}
	return errors.Join(problems...)
}

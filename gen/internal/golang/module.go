package golang

import (
	_ "embed"
	"path"
	"strings"
)

// The requirements of a generated module, at the versions of this project's go.mod. `make go-sdk-pins` writes them.
var (
	//go:embed pins/go.mod.txt
	requirements string
	//go:embed pins/go.sum.txt
	checksums string
)

// layout says where the code of a Pulumi package goes.
type layout struct {
	name, module string
	// packages maps a token's module to its folder under the root package.
	packages map[string]string
}

// root is the folder and the name of the package that holds the provider.
func (l layout) root() string {
	return strings.ReplaceAll(l.name, "-", "")
}

// dir returns the folder of the package that declares a token.
func (l layout) dir(typeToken string) string {
	return path.Join(l.root(), l.packages[strings.Split(typeToken, ":")[1]])
}

func addModuleFiles(files map[string][]byte, layout layout) {
	files["go.mod"] = []byte("module " + layout.module + "\n" + requirements)
	files["go.sum"] = []byte(checksums)
}

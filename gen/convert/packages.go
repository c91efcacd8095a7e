package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/program"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// readPackages returns the packages in the folders and, unless one has its name, the built-in one.
func readPackages(dirs []string) ([]*program.Package, error) {
	var packages []*program.Package
	byName := map[string]*program.Package{}
	for _, dir := range dirs {
		pkg, err := readPackage(dir)
		if err != nil {
			return nil, fmt.Errorf("%s is not a folder that k8spolicy gen wrote with --out: %w", dir, err)
		}
		if other := byName[pkg.Name]; other != nil && other.Dir != pkg.Dir {
			return nil, fmt.Errorf("the packages in %s and %s are both called %s: generate one with another --name", other.Dir, pkg.Dir, pkg.Name)
		}
		byName[pkg.Name], packages = pkg, append(packages, pkg)
	}
	builtin, err := builtinPackage()
	if err == nil && byName[builtin.Name] == nil {
		packages = append(packages, builtin)
	}
	return packages, err
}

func readPackage(dir string) (*program.Package, error) {
	generated, err := schema.FromFolder(dir)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(dir, "schema.json"))
	if err != nil {
		return nil, err
	}
	pkg, err := program.NewPackage(generated, content)
	if err != nil {
		return nil, err
	}
	pkg.Dir, err = filepath.Abs(dir)
	return pkg, err
}

// builtinPackage has its SDKs in the clone that this program was built in, if that is still there.
func builtinPackage() (*program.Package, error) {
	builtin, err := schema.Builtin()
	if err != nil {
		return nil, err
	}
	content, err := builtin.Schema()
	if err != nil {
		return nil, err
	}
	pkg, err := program.NewPackage(builtin, content)
	if err != nil {
		return nil, err
	}
	_, thisFile, _, _ := runtime.Caller(0)
	clone := filepath.Join(thisFile, "..", "..", "..")
	// The module cache lacks this file, since it belongs to another module.
	if _, err := os.Stat(filepath.Join(clone, "sdk", "go", "go.mod")); err == nil && filepath.IsAbs(clone) {
		pkg.Clone, pkg.Dir = clone, filepath.Join(clone, "sdk")
	}
	return pkg, nil
}

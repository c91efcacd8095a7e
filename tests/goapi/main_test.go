// Package goapi tests generated Go API types as their users meet them: compiled, in a module, against a real server.
package goapi

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func fleetPackages() []string {
	fleet := harness.Path("schema", "gotypes", "testdata", "fleet")
	return []string{filepath.Join(fleet, "v1"), filepath.Join(fleet, "v2")}
}

func goTypesFlags(packages []string) (flags []string) {
	for _, name := range packages {
		flags = append(flags, "--go-types", name)
	}
	return flags
}

// newModule returns the folder of an empty module that has this one's dependencies, and so shares its build cache.
func newModule(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		renamed := strings.Replace(harness.Read(t, harness.Path(name)), "module github.com/k8spolicy/pulumi-k8spolicy", "module example.com/controller", 1)
		harness.Write(t, dir, name, renamed)
	}
	return dir
}

// generate writes Go API types into out/goapi, and returns that folder.
func generate(t *testing.T, out string, sources ...string) string {
	t.Helper()
	harness.Run(t, ".", harness.Binary(t, "k8spolicy"), append([]string{"gen", "--lang", "goapi", "--out", out}, sources...)...)
	return filepath.Join(out, "goapi")
}

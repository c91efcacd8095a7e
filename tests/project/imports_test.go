// Package project_test holds the repository to its architecture and its manual to the code.
package project_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const module = "github.com/k8spolicy/pulumi-k8spolicy/"

func dependencies(t *testing.T, pattern string) []string {
	out, err := harness.Command(t, harness.Path(), "go", "list", "-deps", pattern).Output()
	require.NoError(t, err)
	require.Contains(t, string(out), module)
	return strings.Fields(string(out))
}

func TestImportDirections(t *testing.T) {
	for folder, allowed := range map[string][]string{
		"internal":  {"schema", "admission"},
		"schema":    {"internal"},
		"gen":       {"internal", "schema"},
		"admission": {"internal", "schema"},
		"provider":  {"internal", "schema", "admission"},
	} {
		for _, dependency := range dependencies(t, "./"+folder+"/...") {
			if path, ours := strings.CutPrefix(dependency, module); ours {
				top, _, _ := strings.Cut(path, "/")
				// The model is plain data, and imports nothing of ours.
				assert.True(t, top == folder || path == "schema/model" || slices.Contains(allowed, top), "%s imports %s", folder, path)
			}
		}
	}
}

// Only these three of internal/ stand above package admission. The rest are leaves that any package may use.
func TestInternalPackagesAreLeaves(t *testing.T) {
	packages, err := os.ReadDir(harness.Path("internal"))
	require.NoError(t, err)
	for _, entry := range packages {
		if slices.Contains([]string{"checker", "report", "suite"}, entry.Name()) {
			continue
		}
		for _, dependency := range dependencies(t, "./internal/"+entry.Name()+"/...") {
			if path, ours := strings.CutPrefix(dependency, module); ours {
				assert.True(t, strings.HasPrefix(path, "internal/") || path == "schema/model", "internal/%s imports %s", entry.Name(), path)
			}
		}
	}
}

func TestWhatMustNotBeLinked(t *testing.T) {
	for pattern, forbidden := range map[string][]string{
		"./admission/...":                 {"github.com/pulumi/"},
		"./cmd/pulumi-resource-k8spolicy": {"pulumi/pkg/v3/codegen", "pulumi-java", "pulumi-dotnet", "controller-tools", "jennifer", "golang.org/x/tools/go/packages"},
	} {
		for _, dependency := range dependencies(t, pattern) {
			for _, part := range forbidden {
				assert.NotContains(t, dependency, part, pattern)
			}
		}
	}
}

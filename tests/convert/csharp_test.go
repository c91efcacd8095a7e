package convert_test

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

var csharpDeclaration = regexp.MustCompile(`(?m)^ *(?:public (?:\w+ )*)?(namespace|class|struct) ([\w.]+)`)

// csharpClasses returns the full names of the C# SDK's types. With no compiler, names are what can be checked.
func csharpClasses(t *testing.T) map[string]bool {
	classes := map[string]bool{}
	require.NoError(t, filepath.WalkDir(harness.Path("sdk", "dotnet"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) != ".cs" {
			return err
		}
		namespace := ""
		for _, declaration := range csharpDeclaration.FindAllStringSubmatch(harness.Read(t, path), -1) {
			if declaration[1] == "namespace" {
				namespace = declaration[2]
			} else {
				classes[namespace+"."+declaration[2]] = true
			}
		}
		return err
	}))
	return classes
}

func TestCSharpProjectNamesTheSDKsClasses(t *testing.T) {
	project, _ := guardrails(t, "csharp")
	aliases := regexp.MustCompile(`(?m)^using \w+ = (.*);`).FindAllStringSubmatch(string(project.Files["Program.cs"]), -1)
	require.Greater(t, len(aliases), 20)
	declared := csharpClasses(t)
	for _, alias := range aliases {
		assert.True(t, declared[alias[1]], alias[1])
	}
}

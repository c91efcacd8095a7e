package convert_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/convert"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func guardrails(t *testing.T, language string) (*convert.Project, []string) {
	var warnings []string
	project, err := convert.FromManifests([]string{"testdata/guardrails.yaml", "testdata/kubectl-get.yaml"}, nil, convert.Options{
		Language: language, Dir: "guardrails", Import: true, SDKs: []string{harness.Path("sdk")},
		Warn: func(message string) { warnings = append(warnings, message) },
	})
	require.NoError(t, err)
	return project, warnings
}

// A golden project is one text file, so that no linter or build takes it for source. Rewrite them with -update.
func TestGoldenProjects(t *testing.T) {
	for _, language := range []string{"csharp", "go", "java", "kotlin", "python", "typescript", "yaml"} {
		t.Run(language, func(t *testing.T) {
			project, warnings := guardrails(t, language)
			text := strings.Join(slices.Concat(warnings, project.Steps), "\n") + "\n"
			for _, name := range slices.Sorted(maps.Keys(project.Files)) {
				content := string(project.Files[name])
				if name == "go.sum" || name == "go.mod" { // These begin as the SDK's do.
					_, pins, _ := strings.Cut(harness.Read(t, harness.Path("sdk", "go", name)), "\n")
					content = strings.Replace(content, pins, "(as in the SDK)\n", 1)
				}
				text += "\n-- " + name + " --\n" + content
			}
			if *update {
				harness.Write(t, "testdata/golden", language+".txt", text)
			}
			assert.Equal(t, harness.Read(t, "testdata/golden", language+".txt"), text)
			assert.NotContains(t, text, "not-for-source")
		})
	}
}

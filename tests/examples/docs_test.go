package examples_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestManualQuotesTheExamples(t *testing.T) {
	projects := map[string]string{"lookups": "testdata/lookups", "parameters": harness.Path("examples", "typescript")}
	for _, language := range []string{"typescript", "python", "go", "yaml", "java", "kotlin"} {
		projects[language] = harness.Path("examples", language)
	}
	fenced := regexp.MustCompile("(?ms)^ *```(?:typescript|python|go|yaml|java|kotlin|xml|kts)\n(.*?)^ *```")
	for page, project := range projects {
		t.Run(page, func(t *testing.T) {
			example := withoutIndentation(sources(t, project))
			snippets := fenced.FindAllStringSubmatch(harness.Read(t, harness.Path("docs", page+".md")), -1)
			require.NotEmpty(t, snippets)
			for _, snippet := range snippets {
				assert.True(t, strings.Contains(example, withoutIndentation(snippet[1])), "not in the example:\n%s", snippet[1])
			}
		})
	}
}

// sources joins the programs and build files of a project.
func sources(t *testing.T, project string) string {
	var all strings.Builder
	source := regexp.MustCompile(`\.(ts|py|go|yaml|java|kts?|xml)$`)
	require.NoError(t, fs.WalkDir(os.DirFS(project), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "node_modules" || name == "venv" || name == "target" || name == "build":
			return fs.SkipDir
		case source.MatchString(name):
			all.WriteString(harness.Read(t, project+"/"+name))
		}
		return nil
	}))
	return all.String()
}

// withoutIndentation puts a line break on both sides of every line, so that only whole lines match.
func withoutIndentation(text string) string {
	return regexp.MustCompile(`\n[ \t]+`).ReplaceAllString("\n"+text, "\n")
}

func TestTheReadmesProgramIsEnforced(t *testing.T) {
	_, rest, _ := strings.Cut(harness.Read(t, harness.Path("README.md")), "```typescript\n")
	source, _, _ := strings.Cut(rest, "```")
	project, cluster := harness.CopyOf(t, harness.Path("examples", "typescript")), harness.Shared(t)
	harness.Write(t, project, "index.ts", source)
	stack := harness.NewTypeScriptStack(t, cluster, project)
	t.Cleanup(func() { stack.Destroy().OK() })

	assert.NotContains(t, stack.Node("up", harness.Binary(t, "pulumi-analyzer-k8spolicy")).OK().Output, "bypass")
	stack.Run(harness.Path(".tools", "bin", "kubectl"), "create", "deployment", "big", "--image=web:1", "--replicas=6").Fails("at most 5 replicas")
}

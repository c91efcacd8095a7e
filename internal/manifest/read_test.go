package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadKeepsOrderAndSkipsOtherFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	files := fstest.MapFS{}
	for _, name := range []string{"d/b.YML", "d/a.yaml", "d/c/e.json", "d/.git/x.yaml", "d/.x.yaml", "d/README.md", "named.txt"} {
		files[name] = &fstest.MapFile{Data: []byte("{}")}
	}
	require.NoError(t, os.CopyFS(".", files))

	documents, err := Read([]string{"named.txt", "-", "d"}, strings.NewReader("a: 1"))
	require.NoError(t, err)
	var names []string
	for _, document := range documents {
		names = append(names, filepath.ToSlash(document.File))
	}
	assert.Equal(t, []string{"named.txt", "<stdin>", "d/a.yaml", "d/b.YML", "d/c/e.json"}, names)
}

func TestReadReportsEveryPath(t *testing.T) {
	empty := t.TempDir()
	_, err := Read([]string{"absent.yaml", empty, "-"}, strings.NewReader("text"))
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, empty+": the folder holds no")
	require.ErrorContains(t, err, "<stdin>:1: expected an object, found text")
}

const pod = "{apiVersion: v1, kind: Pod}\n"

// inFolder makes the files, and goes to their folder.
func inFolder(t *testing.T, texts map[string]string) {
	t.Chdir(t.TempDir())
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	require.NoError(t, os.CopyFS(".", files))
}

func filesOf(documents []Document) (names []string) {
	for _, document := range documents {
		names = append(names, filepath.ToSlash(document.File))
	}
	return names
}

func TestObjectsNamesWhatItSkips(t *testing.T) {
	inFolder(t, map[string]string{
		"app/kustomization.yaml": "resources: [pod.yaml]",
		"app/list.yaml":          "apiVersion: v1\nkind: List\nItems: [" + pod + "]\n---\napiVersion: v1\nkind: PodList\nItems: [{}]\n---\nkind: List",
		"app/patch.json":         `[{"op": "remove", "path": "/spec"}]`,
		"app/pod.yaml":           pod + "---\nreplicas: 1",
		"other/pod.yaml":         pod,
		"half/pod.yaml":          "kind: Pod\n---\n{kind: List, items: [{}]}",
	})
	require.NoError(t, os.Symlink("../other", "app/linked"))
	var warnings []string
	in := Input{Warn: func(message string) { warnings = append(warnings, message) }}

	documents, err := in.Objects([]string{"app"})
	require.NoError(t, err)
	assert.Equal(t, []string{"app/pod.yaml"}, filesOf(documents))
	assert.Equal(t, []string{
		"app/linked: skipped a link to a folder; name it as a PATH to read it",
		"app/kustomization.yaml:1: skipped a document with no apiVersion and no kind",
		`app/list.yaml:3: a List has its objects under items, so "Items" is not read`,
		`app/list.yaml:8: a List has its objects under items, so "Items" is not read`,
		"app/patch.json:1: skipped a document with no apiVersion and no kind",
		"app/pod.yaml:3: skipped a document with no apiVersion and no kind",
	}, warnings)

	documents, err = in.Objects([]string{"app/linked"})
	require.NoError(t, err)
	assert.Equal(t, []string{"app/linked/pod.yaml"}, filesOf(documents))

	_, err = in.Objects([]string{"app/kustomization.yaml", "half"})
	assert.Regexp(t, `^app/kustomization.yaml:1: a Kubernetes object needs .*\nhalf/pod.yaml:1: .*\nhalf/pod.yaml:3: .*$`, err)
}

func TestExclude(t *testing.T) {
	inFolder(t, map[string]string{"d/a.yaml": pod, "d/a-test.yaml": pod, "d/charts/web/templates/b.yaml": pod, "d/data.yaml": pod})
	const a, test, template, data = "d/a.yaml", "d/a-test.yaml", "d/charts/web/templates/b.yaml", "d/data.yaml"
	for glob, want := range map[string][]string{
		"a.yaml":               {test, template, data},
		"*-test.yaml":          {a, template, data},
		"templates":            {test, a, data},
		"./d/charts/":          {test, a, data},
		"charts/*/templates":   {test, a, data},
		"charts/**/*.yaml":     {test, a, data},
		"charts/*.yaml":        {test, a, template, data},
		"{a,a-test,b}.y{a,}ml": {data},
	} {
		documents, err := Input{Exclude: []string{glob}}.Objects([]string{"d"})
		require.NoError(t, err, glob)
		assert.Equal(t, want, filesOf(documents), glob)
	}
	documents, err := Input{Exclude: []string{"*-test.yaml"}}.Objects([]string{a, test})
	require.NoError(t, err)
	assert.Equal(t, []string{a}, filesOf(documents))
	_, err = Input{Exclude: []string{"[a"}}.Objects([]string{"d"})
	assert.ErrorContains(t, err, "not a valid glob")
}

func TestSomeObjectsRefusesEmptyInput(t *testing.T) {
	inFolder(t, map[string]string{"pod.yaml": pod, "empty.yaml": "# nothing\n---\n", "chart/values.yaml": "a: 1"})
	for paths, want := range map[string]string{
		"-":          "standard input holds no",
		"pod.yaml -": "standard input holds no",
		"empty.yaml": "empty.yaml: found no Kubernetes object",
		"chart":      "chart: found no Kubernetes object",
	} {
		_, err := Input{Stdin: strings.NewReader("\n")}.SomeObjects(strings.Fields(paths))
		assert.ErrorContains(t, err, want, paths)
	}
	_, err := Input{}.SomeObjects([]string{"empty.yaml", "pod.yaml"})
	assert.NoError(t, err)
}

func TestProblemsBeyondTheLimitAreCounted(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": strings.Repeat("kind: Pod\n---\n", 150), "b.yaml": strings.Repeat("a: [\n---\n", 250)})
	_, err := Input{}.Objects([]string{"."})
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 101)
	assert.Equal(t, []string{"a.yaml:199: a Kubernetes object needs apiVersion and kind", "and 300 more"}, lines[99:])
}

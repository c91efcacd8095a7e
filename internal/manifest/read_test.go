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

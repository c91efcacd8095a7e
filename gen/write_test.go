package gen_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
)

func files(namesAndContents ...string) gen.Files {
	made := gen.Files{}
	for i := 0; i < len(namesAndContents); i += 2 {
		made[namesAndContents[i]] = []byte(namesAndContents[i+1])
	}
	return made
}

// onDisk returns what is in a folder, apart from the lists of generated files.
func onDisk(t *testing.T, dir string) gen.Files {
	t.Helper()
	found := gen.Files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(name, ".k8spolicy-generated") {
			found[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return found
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func TestWriteRemovesOnlyItsOwnStaleFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	require.NoError(t, files("schema.json", "1", "go/a/old.go", "1", "go/b/c/old.go", "1", "go/kept.go", "1", "java/A.java", "1").Write(dir))
	put(t, dir, "go/a/mine.go", "mine")
	require.NoError(t, files("schema.json", "2", "go/kept.go", "2").Write(dir))
	assert.Equal(t, files("schema.json", "2", "go/kept.go", "2", "go/a/mine.go", "mine", "java/A.java", "1"), onDisk(t, dir))
	assert.NoDirExists(t, filepath.Join(dir, "go", "b"))
	staged, _ := filepath.Glob(filepath.Join(dir, ".k8spolicy-staging*"))
	assert.Empty(t, staged)

	put(t, dir, "go/a/old.go", "mine now")
	require.NoError(t, files("go/kept.go", "3").Write(dir))
	assert.FileExists(t, filepath.Join(dir, "go", "a", "old.go"))
}

func TestWriteRefusesToReplaceSomeoneElsesFile(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "nodejs/package.json", "mine")
	require.ErrorContains(t, files("schema.json", "1", "nodejs/package.json", "1").Write(dir), "did not write and would have to replace")
	assert.Equal(t, files("nodejs/package.json", "mine"), onDisk(t, dir))
}

func TestFailedWriteChangesNothing(t *testing.T) {
	dir := t.TempDir()
	before := files("go/a.go", "1", "go/stale.go", "1")
	require.NoError(t, before.Write(dir))
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "go", "z")))
	require.Error(t, files("go/a.go", "2", "go/z/b.go", "2").Write(dir))
	assert.Equal(t, before, onDisk(t, dir))
	assert.Empty(t, onDisk(t, outside))
}

func TestEditedListCannotReachOutside(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "mine", "mine")
	put(t, dir, "out/go/.k8spolicy-generated", "../../mine\n"+filepath.Join(dir, "mine")+"\n")
	require.NoError(t, files("go/a.go", "1").Write(filepath.Join(dir, "out")))
	assert.FileExists(t, filepath.Join(dir, "mine"))
}

func TestCheckNamesEachDifferenceAndWritesNothing(t *testing.T) {
	dir := t.TempDir()
	old := files("go/same", "1", "go/changed", "1", "go/stale", "1")
	require.NoError(t, old.Write(dir))
	put(t, dir, "go/mine", "mine")
	differences, err := old.Check(dir)
	require.NoError(t, err)
	assert.Empty(t, differences)

	before := onDisk(t, dir)
	differences, err = files("go/same", "1", "go/changed", "2", "go/new", "1").Check(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"go/.k8spolicy-generated", "go/changed", "go/new", "go/stale"}, differences)
	assert.Equal(t, before, onDisk(t, dir))
}

func TestRunsForDifferentLanguagesCanOverlap(t *testing.T) {
	for range 10 {
		dir, want := t.TempDir(), gen.Files{}
		var running errgroup.Group
		for _, language := range []string{"go", "nodejs", "python"} {
			run := files("schema.json", "same", "names.json", "same")
			for i := range 40 {
				run[fmt.Sprint(language, "/", i)] = []byte(language)
			}
			maps.Copy(want, run)
			running.Go(func() error { return run.Write(dir) })
		}
		require.NoError(t, running.Wait())
		require.Equal(t, want, onDisk(t, dir))
	}
}

func TestWhatAKilledRunStagedIsRemovedOnceItIsOld(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, ".k8spolicy-staging-OLD/0", "left")
	put(t, dir, ".k8spolicy-staging-NEW/0", "in use")
	require.NoError(t, os.Chtimes(filepath.Join(dir, ".k8spolicy-staging-OLD"), time.Time{}, time.Now().Add(-2*time.Hour)))
	require.NoError(t, files("go/a.go", "1").Write(dir))
	assert.Equal(t, files("go/a.go", "1", ".k8spolicy-staging-NEW/0", "in use"), onDisk(t, dir))
}

func TestTheLockIsReplacedButNeverRemoved(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "names.json", "copied here")
	require.NoError(t, files("schema.json", "1", "names.json", "1").Write(dir))
	require.NoError(t, files("schema.json", "2").Write(dir))
	assert.Equal(t, files("schema.json", "2", "names.json", "1"), onDisk(t, dir))
}

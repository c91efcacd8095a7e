package harness

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// Read returns the text of the file at the joined path.
func Read(t testing.TB, elements ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elements...))
	require.NoError(t, err)
	return string(data)
}

// Write puts a file under dir, and returns its path.
func Write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// GoDir is [testing.TB.TempDir] for Go sources, once in a test. Its path is the same in each run, because Go's cache
// knows a package by its folder.
func GoDir(t testing.TB) string {
	t.Helper()
	dir := Path(".tools", "builds", strings.ReplaceAll(t.Name(), "/", "-"))
	require.NoError(t, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)))
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return dir
}

// CopyOf returns a copy of a folder that lasts as long as the test.
func CopyOf(t testing.TB, dir string) string {
	t.Helper()
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// Parse returns the objects in JSON or YAML text, which must hold some.
func Parse(t testing.TB, text string) []map[string]any {
	t.Helper()
	documents, err := manifest.Parse("test", []byte(text))
	require.NoError(t, err, text)
	return objectsOf(t, documents)
}

// Load is [Parse] for files and folders.
func Load(t testing.TB, paths ...string) []map[string]any {
	t.Helper()
	documents, err := manifest.Read(paths, nil)
	require.NoError(t, err)
	return objectsOf(t, documents)
}

func objectsOf(t testing.TB, documents []manifest.Document) (objects []map[string]any) {
	t.Helper()
	require.NotEmpty(t, documents)
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

// CommitCopy returns a new git repository with one commit, which holds a path of the checkout as it is now.
func CommitCopy(t testing.TB, path string) string {
	t.Helper()
	repository := t.TempDir()
	Run(t, repository, "git", "init", "--quiet", "--bare")
	git := []string{"--git-dir", repository, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	Run(t, Path(), "git", append(git, "add", path)...)
	Run(t, Path(), "git", append(git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Test")...)
	return repository
}

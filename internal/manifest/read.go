package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	stdinPath = "-"
	stdinName = "<stdin>"
)

// Read returns the documents of files, of folders and, for "-", of stdin, in that order. A folder gives its
// .yaml, .yml and .json files at any depth, sorted by name, except hidden ones.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	files, err := expand(paths)
	documents := make([][]Document, len(files))
	problems := make([]error, len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		readers.Go(func() error {
			documents[i], problems[i] = readFile(file, stdin)
			return nil
		})
	}
	_ = readers.Wait() // Each reader leaves its error in problems.
	return slices.Concat(documents...), errors.Join(err, errors.Join(problems...))
}

// expand replaces each folder with its files.
func expand(paths []string) ([]string, error) {
	var files []string
	var problems []error
	for _, path := range paths {
		if path == stdinPath {
			if !slices.Contains(files, stdinPath) {
				files = append(files, path)
			}
		} else if info, err := os.Stat(path); err != nil {
			problems = append(problems, fileError(path, err))
		} else if info.IsDir() {
			found, err := filesIn(path)
			files, problems = append(files, found...), append(problems, err)
		} else {
			files = append(files, path)
		}
	}
	return files, errors.Join(problems...)
}

func filesIn(folder string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		if err != nil {
			return fileError(path, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && isManifest(entry) {
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder holds no .yaml, .yml or .json file", folder)
	}
	return files, err
}

func isManifest(entry fs.DirEntry) bool {
	extension := strings.ToLower(filepath.Ext(entry.Name()))
	return entry.Type()&^fs.ModeSymlink == 0 && slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

func readFile(path string, stdin io.Reader) ([]Document, error) {
	if path == stdinPath {
		return readStream(stdinName, stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer func() { _ = file.Close() }()
	return readStream(path, file)
}

func readStream(name string, stream io.Reader) ([]Document, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxFileBytes+1))
	if err != nil {
		return nil, fileError(name, err)
	}
	return Parse(name, data)
}

// fileError names the file once, and leaves out the system call.
func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

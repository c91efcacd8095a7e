package manifest

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// file is one to read. inFolder says that the user did not name it.
type file struct {
	path     string
	inFolder bool
}

// find replaces each folder with its files.
func (in Input) find(paths []string) ([]file, error) {
	for _, glob := range in.Exclude {
		if !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
			return nil, fmt.Errorf("cannot exclude %q: it is not a valid glob", glob)
		}
	}
	var files []file
	var problems []error
	for _, path := range paths {
		if path == stdinPath {
			if !slices.Contains(files, file{path: stdinPath}) {
				files = append(files, file{path: stdinPath})
			}
		} else if in.excludes(path) {
			continue
		} else if info, err := os.Stat(path); err != nil {
			problems = append(problems, fileError(path, err))
		} else if info.IsDir() {
			found, err := in.filesIn(path)
			files, problems = append(files, found...), append(problems, err)
		} else {
			files = append(files, file{path: path})
		}
	}
	return files, JoinProblems(problems...)
}

func (in Input) filesIn(folder string) ([]file, error) {
	var files []file
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		switch {
		case err != nil:
			return fileError(path, err)
		case name != "." && (strings.HasPrefix(entry.Name(), ".") || in.excludes(path)):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type() == fs.ModeSymlink && isFolder(path):
			in.warn(path + ": skipped a link to a folder; name it as a PATH to read it")
		case isManifest(entry):
			files = append(files, file{path, true})
		}
		return nil
	})
	if err == nil && len(files) == 0 && len(in.Exclude) == 0 {
		err = fmt.Errorf("%s: the folder holds no .yaml, .yml or .json file", folder)
	}
	return files, err
}

func (in Input) excludes(file string) bool {
	relative := func(name string) string { return strings.TrimPrefix(path.Clean(filepath.ToSlash(name)), "/") }
	return slices.ContainsFunc(in.Exclude, func(glob string) bool {
		return doublestar.MatchUnvalidated("**/"+relative(glob), relative(file))
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isManifest(entry fs.DirEntry) bool {
	extension := strings.ToLower(filepath.Ext(entry.Name()))
	return entry.Type()&^fs.ModeSymlink == 0 && slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

const (
	listName   = ".k8spolicy-generated"
	listHeader = "# The files that k8spolicy gen wrote here. It replaces and removes no others.\n"
)

// plan is the difference between a folder and what should be in it.
type plan struct {
	// writes includes the lists of generated files.
	writes Files
	stale  []string
	// foreign are the writes that would replace someone else's file.
	foreign []string
	// interim holds lists that name both the old files and the new, so that an interrupted run forgets none.
	interim Files
}

// Check returns the paths, inside dir, that [Files.Write] would create, change or remove.
func (f Files) Check(dir string) ([]string, error) {
	p, err := f.plan(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	return slices.Sorted(slices.Values(slices.AppendSeq(p.stale, maps.Keys(p.writes)))), nil
}

func (f Files) plan(disk fs.FS) (*plan, error) {
	p := &plan{writes: Files{}, interim: Files{}}
	for folder, names := range f.byFolder() {
		list := path.Join(folder, listName)
		recorded, err := fs.ReadFile(disk, list)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		owned := parseList(recorded)
		if !slices.Equal(owned, names) {
			p.writes[list], p.interim[list] = formatList(names), formatList(slices.Concat(owned, names))
		}
		for _, name := range names {
			_, isOwned := slices.BinarySearch(owned, name)
			if err := p.compare(disk, path.Join(folder, name), f, isOwned); err != nil {
				return nil, err
			}
		}
		for _, name := range owned {
			_, wanted := f[path.Join(folder, name)]
			if info, err := fs.Lstat(disk, path.Join(folder, name)); !wanted && err == nil && info.Mode().IsRegular() {
				p.stale = append(p.stale, path.Join(folder, name))
			}
		}
	}
	// The lock is the user's file too, and its new content was made from its old. No list names it, so it always stays.
	if _, hasLock := f[schema.LockFile]; hasLock {
		return p, p.compare(disk, schema.LockFile, f, true)
	}
	return p, nil
}

func (p *plan) compare(disk fs.FS, name string, wanted Files, isOwned bool) error {
	current, err := fs.ReadFile(disk, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.writes[name] = wanted[name]
	case err != nil:
		return err
	case !bytes.Equal(current, wanted[name]):
		p.writes[name] = wanted[name]
		if !isOwned {
			p.foreign = append(p.foreign, name)
		}
	}
	return nil
}

// byFolder returns the sorted names inside each language's folder, and inside the output folder as ".".
func (f Files) byFolder() map[string][]string {
	folders := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		folder, inner, nested := strings.Cut(name, "/")
		if !nested {
			folder, inner = ".", name
		}
		if name != schema.LockFile {
			folders[folder] = append(folders[folder], inner)
		}
	}
	return folders
}

// parseList ignores a line that is not a path inside the folder.
func parseList(list []byte) []string {
	var names []string
	for line := range strings.Lines(string(list)) {
		if name := strings.TrimSpace(line); fs.ValidPath(name) && !strings.HasPrefix(name, "#") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func formatList(names []string) []byte {
	return []byte(listHeader + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\n") + "\n")
}

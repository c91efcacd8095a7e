package convert

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Write creates the project's files. If one exists or cannot be written, it leaves none of them.
func (p *Project) Write() (err error) {
	names := slices.Sorted(maps.Keys(p.Files))
	// Pulumi would read either of these in place of Pulumi.yaml.
	existing := slices.DeleteFunc(slices.Concat(names, []string{"Pulumi.json", "Pulumi.yml"}), func(name string) bool {
		_, err := os.Lstat(filepath.Join(p.dir, name))
		return err != nil
	})
	if len(existing) > 0 {
		return fmt.Errorf("%s already has %s, and no file is ever replaced: choose another folder", p.dir, strings.Join(existing, ", "))
	}
	var created []string
	defer func() {
		if err != nil {
			for _, path := range created {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}()
	for _, name := range names {
		path := filepath.Join(p.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		created = append(created, path)
		_, err = file.Write(p.Files[name])
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

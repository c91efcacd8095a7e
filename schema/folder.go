package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/lock"
)

// LockFile is the file, beside schema.json, in which an output folder keeps its names.
const LockFile = "names.json"

// FromFolder returns the package whose SDKs were generated into a folder, without descriptions. For SDKs of the
// built-in groups, that is the provider's own package.
func FromFolder(dir string) (*Package, error) {
	file := filepath.Join(dir, "schema.json")
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var spec struct{ Parameterization *struct{ Parameter []byte } }
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &spec); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if spec.Parameterization == nil {
		return Builtin()
	}
	pkg, err := FromParameter(spec.Parameterization.Parameter)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return pkg, nil
}

// keepNames gives the package the names in a folder's [LockFile], and sets p.Lock to that file's new content.
func (p *Package) keepNames(dir string, parameterized bool) error {
	locked, err := readLock(dir)
	if err != nil {
		return err
	}
	if !parameterized {
		locked.ForgetTokensAndProperties()
	}
	table, err := locked.Apply(p.API)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, LockFile), err)
	}
	p.stored = &table
	p.Lock, err = locked.Encode()
	return err
}

// readLock reads a folder's [LockFile]. If there is none, it takes the names from the folder's schema.json.
func readLock(dir string) (*lock.Lock, error) {
	file := filepath.Join(dir, LockFile)
	data, err := os.ReadFile(file)
	if err == nil {
		return lock.Parse(file, data)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	locked := lock.New()
	earlier, err := FromFolder(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("%w\nWithout %s, that file has the names to keep: restore it, or delete it to choose new names", err, LockFile)
	case earlier.Parameter != nil:
		locked.Record(earlier.API, earlier.names())
	}
	return locked, nil
}

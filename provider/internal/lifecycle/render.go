package lifecycle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Rendered returns the behaviour of a resource that is a manifest in dir. A Patch gets a file of its own, named
// after its logical name too; pass "" for a whole object.
func Rendered(op *Operation, dir, patchName string) Resource { return rendered{op, dir, patchName} }

type rendered struct {
	*Operation
	dir, patchName string
}

func (r rendered) Create(ctx context.Context, inputs value.Object) (*State, error) {
	return r.Update(ctx, &State{}, inputs)
}

func (r rendered) Update(_ context.Context, old *State, inputs value.Object) (*State, error) {
	state := &State{ID: value.ID(inputs), Inputs: inputs, Live: r.Node.Declared(inputs), Record: Record{Manager: r.managerFor(nil, old.Manager, "")}}
	if r.Preview {
		return state, nil
	}
	defer r.Run.lock(r.dir)()
	state.File = r.fileFor(state, old.File)
	manifest, err := yaml.Marshal(state.Live)
	if err == nil {
		err = writeWhole(r.path(state), append(header(state), manifest...))
	}
	if err != nil {
		return nil, err
	}
	if old.File != "" && old.File != state.File {
		return state, r.removeFile(old)
	}
	return state, nil
}

// Delete leaves a file that another resource has written since, as one renamed in code does.
func (r rendered) Delete(_ context.Context, old *State) error {
	defer r.Run.lock(r.dir)()
	return r.removeFile(old)
}

func (r rendered) removeFile(old *State) error {
	if _, ours, err := r.read(old); err != nil || !ours {
		return err
	}
	return os.Remove(r.path(old))
}

func (r rendered) Refresh(_ context.Context, old *State) (*State, error) {
	manifest, ours, err := r.read(old)
	if want, _ := yaml.Marshal(old.Live); err != nil || !ours || !bytes.Equal(manifest, want) {
		return nil, err // the next update writes it again
	}
	return old, nil
}

func (rendered) Outdated(*State) bool { return false }

func (rendered) Lookup(context.Context, string) (*State, error) {
	return nil, errors.New("get and import read a cluster, and this provider has renderYamlToDirectory set")
}

func (r rendered) Diff(old *State, inputs value.Object) []diff.Change {
	return r.literalDiff(old, inputs)
}

func (r rendered) read(state *State) (manifest []byte, ours bool, err error) {
	data, err := os.ReadFile(r.path(state))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	manifest, ours = bytes.CutPrefix(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), header(state))
	return manifest, ours, err
}

func header(state *State) []byte { return fmt.Appendf(nil, "# Rendered by %s.\n", state.Manager) }

// path follows the official provider's layout, so that a GitOps tool sees the same files after a move.
func (r rendered) path(state *State) string {
	return filepath.Join(r.dir, "1-manifest", filepath.Base(state.File))
}

// longestFileName leaves room for the ending of a temporary file, in the 255 bytes that file systems allow.
const longestFileName = 255 - len(temporary)

const temporary = ".tmp"

// fileFor returns the usual name, unless that is too long or holds another manifest, as for shop/api-db beside
// shop-api/db. Then the name ends in a digest, and keeps it.
func (r rendered) fileFor(state *State, current string) string {
	usual, identity := r.fileName(state.Live), state.ID
	if r.patchName != "" {
		identity += " " + r.URN
	}
	ending := fmt.Sprintf("-%.6x.yaml", sha256.Sum256([]byte(identity)))
	distinct := usual[:min(len(usual)-len(".yaml"), longestFileName-len(ending))] + ending
	if current == distinct || len(usual) > longestFileName || r.holdsAnother(state, usual) {
		return distinct
	}
	return usual
}

// holdsAnother reports whether a file is another object's or another Patch's. The same object's may be rewritten,
// as after a rename in code.
func (r rendered) holdsAnother(state *State, file string) bool {
	data, _ := os.ReadFile(r.path(&State{Record: Record{File: file}})) // the write reports any error but its absence
	var manifest value.Object
	if yaml.Unmarshal(data, &manifest) != nil || value.ID(manifest) == "" {
		return false
	}
	byThisResource := bytes.Contains(data, []byte(state.Manager)) || bytes.Contains(data, []byte(r.Owner))
	return value.ID(manifest) != state.ID || r.patchName != "" && !byThisResource
}

func (r rendered) fileName(obj value.Object) string {
	parts := []string{
		strings.ReplaceAll(r.Kind.APIVersion(), "/", "_"), strings.ToLower(r.Kind.Name),
		cmp.Or(value.At[string](obj, "metadata", "namespace"), "default"), value.At[string](obj, "metadata", "name"),
	}
	if r.patchName != "" {
		parts = append(parts, "patch", r.patchName)
	}
	return url.QueryEscape(strings.Join(parts, "-")) + ".yaml"
}

func writeWhole(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+temporary, data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+temporary, path)
}

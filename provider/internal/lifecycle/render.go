package lifecycle

import (
	"bytes"
	"cmp"
	"context"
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

func (r rendered) Update(ctx context.Context, old *State, inputs value.Object) (*State, error) {
	state := &State{ID: value.ID(inputs), Inputs: inputs, Live: r.Node.Declared(inputs), Record: Record{Manager: r.managerFor(nil, old.Manager)}}
	if r.Preview {
		return state, nil
	}
	state.File = r.fileName(state.Live)
	manifest, err := yaml.Marshal(state.Live)
	if err == nil {
		err = writeWhole(r.path(state), append(header(state), manifest...))
	}
	if err != nil {
		return nil, err
	}
	if old.File != "" && old.File != state.File {
		return state, r.Delete(ctx, old)
	}
	return state, nil
}

// Delete leaves a file that another resource has written since, as one renamed in code does.
func (r rendered) Delete(_ context.Context, old *State) error {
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
	if err := os.WriteFile(path+".tmp", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

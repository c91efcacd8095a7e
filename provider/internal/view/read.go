package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/secretfields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/traits"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// readTimeout bounds one read, so that a server in trouble holds no preview up for long.
const readTimeout = 10 * time.Second

// reference names an object, or selects some. A namespaced one with no namespace may be in any.
type reference struct {
	schema.GroupVersionKind
	namespace, name, selector string
}

// mayMean leaves a selector to whoever pairs the objects.
func (r reference) mayMean(obj value.Object) bool {
	namespace := value.At[string](obj, "metadata", "namespace")
	return (r.name == "" || r.name == NameOf(obj)) && (r.namespace == "" || namespace == "" || namespace == r.namespace)
}

// answer is what the cluster last said of a reference.
type answer struct {
	mu      sync.Mutex
	asked   time.Time
	objects []value.Object
	err     error
}

// read returns the cluster's objects as of some time after since. Callers that come during a request share the next one.
func (v *View) read(ctx context.Context, ref reference, since time.Time) ([]value.Object, error) {
	found, _ := v.reads.LoadOrStore(ref, &answer{})
	a := found.(*answer)
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.asked.After(since) {
		a.asked = time.Now()
		a.objects, a.err = v.fetch(ctx, ref)
	}
	if a.err != nil && ctx.Err() != nil { // The next caller may have more time.
		a.asked = time.Time{}
	}
	return a.objects, a.err
}

func (v *View) fetch(ctx context.Context, ref reference) ([]value.Object, error) {
	ctx, cancel := context.WithTimeout(cluster.WithWarnings(ctx, func(string) {}), readTimeout)
	defer cancel()
	resource, err := v.client.ResourceOf(ctx, ref.GroupVersionKind)
	if errors.Is(err, cluster.ErrUnserved) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !resource.Namespaced {
		ref.namespace = ""
	}
	if ref.name != "" && (!resource.Namespaced || ref.namespace != "") {
		obj, err := resource.Get(ctx, value.ID(value.Object{"metadata": value.Object{"namespace": ref.namespace, "name": ref.name}}))
		if obj == nil {
			return nil, err
		}
		return []value.Object{obj}, err
	}
	query := cluster.Query{Namespace: ref.namespace, LabelSelector: ref.selector}
	if ref.name != "" {
		query.FieldSelector = fields.OneTermEqualSelector("metadata.name", ref.name).String()
	}
	return resource.All(ctx, query)
}

// Reader gathers the objects for one judgement, and what it learns on the way. It is for one goroutine.
type Reader struct {
	// Unread says which kinds could not be read, and why.
	Unread []string
	// SecretIn names the first object that it has returned with a secret, if any.
	SecretIn string

	view *View
	// bindingsSince, if it is set, asks for the bindings that the cluster has at that time.
	bindingsSince time.Time
}

// Reader returns a reader of the cluster as this run will leave it.
func (v *View) Reader() *Reader { return &Reader{view: v} }

// Now returns a reader that asks again for bindings, and takes them as they are. A step that is done cannot go by what
// the run only means to do.
func (v *View) Now() *Reader { return &Reader{view: v, bindingsSince: time.Now()} }

// stored returns the cluster's objects, and whether they could be read.
func (r *Reader) stored(ctx context.Context, ref reference, since time.Time) ([]value.Object, bool) {
	if !r.view.Online(ctx) {
		return nil, false
	}
	objects, err := r.view.read(ctx, ref, since)
	if err == nil {
		return objects, true
	}
	problem := fmt.Sprintf("%s objects cannot be read: %v", ref.Kind, err)
	if apierrors.IsForbidden(err) {
		problem = fmt.Sprintf("this user may not read %s objects", ref.Kind)
	}
	if !slices.Contains(r.Unread, problem) {
		r.Unread = append(r.Unread, problem)
	}
	return nil, false
}

// find returns the objects of a reference that keep accepts, with the run's changes laid over them. Where the cluster
// cannot be read, the program's objects stand in for it.
func (r *Reader) find(ctx context.Context, ref reference, keep func(value.Object) bool) []value.Object {
	var since time.Time
	if traits.Named(ref.GroupVersionKind).BindsPolicy {
		since = r.bindingsSince
	}
	stored, read := r.stored(ctx, ref, since)
	found := map[string]value.Object{}
	for _, obj := range stored {
		found[value.ID(obj)] = obj
	}
	r.view.mu.Lock()
	defer r.view.mu.Unlock()
	declared := r.view.declared[ref.GroupKind()]
	for id, d := range declared {
		if !read || d.Changed && since.IsZero() {
			found[id] = d.After
		}
	}
	maps.DeleteFunc(found, func(_ string, obj value.Object) bool { return obj == nil || !ref.mayMean(obj) || !keep(obj) })
	var objects []value.Object
	for _, id := range slices.Sorted(maps.Keys(found)) {
		objects = append(objects, found[id])
		r.noteSecret(found[id], declared[id] != nil && declared[id].Secret)
	}
	return objects
}

// one is find for a name. It does not ask the cluster about an object that the run changes.
func (r *Reader) one(ctx context.Context, ref reference) []value.Object {
	d := r.view.Declared(ref.GroupKind(), value.ID(value.Object{"metadata": value.Object{"namespace": ref.namespace, "name": ref.name}}))
	if d.Changed && d.After != nil {
		r.noteSecret(d.After, d.Secret)
		return []value.Object{d.After}
	}
	return r.find(ctx, ref, anyObject)
}

func (r *Reader) noteSecret(obj value.Object, declaredSecret bool) {
	if r.SecretIn == "" && (declaredSecret || secretfields.Holds(obj)) {
		r.SecretIn = manifest.Describe(obj)
	}
}

func anyObject(value.Object) bool { return true }

// Stored returns the cluster's version of an object, or nil.
func (r *Reader) Stored(ctx context.Context, obj value.Object) value.Object {
	ref := reference{GroupVersionKind: KindOf(obj), namespace: value.At[string](obj, "metadata", "namespace"), name: NameOf(obj)}
	if !isKnown(value.ID(obj)) {
		return nil
	}
	if traits.Named(ref.GroupVersionKind).ConfiguresAdmission {
		ref = everyOne(ref.GroupVersionKind)
	}
	objects, _ := r.stored(ctx, ref, time.Time{})
	if i := slices.IndexFunc(objects, func(stored value.Object) bool { return Same(stored, obj) }); i >= 0 {
		r.noteSecret(objects[i], false)
		return objects[i]
	}
	return nil
}

// everyOne refers to all the objects of an admission kind, so that one list serves programs in any API version.
func everyOne(kind schema.GroupVersionKind) reference {
	return reference{GroupVersionKind: kind.GroupKind().WithVersion("v1")}
}

// Package store indexes the objects that lint or the engine is given, and defines the custom kinds among them.
package store

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Entry is an object as it was given.
type Entry struct {
	// Index is its place in the caller's list.
	Index int
	// Object lacks the values that are not known, which are in Unknowns. Nothing may change it.
	Object   map[string]any
	Unknowns *unknown.Tree
	schema.GroupVersionKind
	// Namespace and Name are as they are written, so either may be empty.
	Namespace, Name string
	// Patch marks a part of an object.
	Patch bool
}

// NewEntry takes an object that may hold [unknown.Value].
func NewEntry(index int, object map[string]any) *Entry {
	known, unknowns := unknown.Extract(object)
	named := unstructured.Unstructured{Object: known}
	return &Entry{
		Index: index, Object: known, Unknowns: unknowns,
		GroupVersionKind: named.GroupVersionKind(), Namespace: named.GetNamespace(), Name: named.GetName(),
	}
}

// Entries is [NewEntry] for each of a list of objects.
func Entries(objects []map[string]any) []*Entry {
	entries := make([]*Entry, len(objects))
	for i, object := range objects {
		entries[i] = NewEntry(i, object)
	}
	return entries
}

// Store holds one object of each kind, namespace and name. It does not change once it is made.
type Store struct {
	Catalog *kinds.Catalog
	// Entries are in the order that they were given in.
	Entries []*Entry
	// Replaced maps the index of each object that is left out to that of the next with its identity.
	Replaced map[int]int

	byKind      map[schema.GroupKind][]*Entry
	byName      map[identity][]*Entry
	definitions map[int]func() error
}

type identity struct {
	schema.GroupKind
	namespace, name string
}

// New keeps the later of two entries with one identity.
func New(entries []*Entry) *Store {
	s := &Store{
		Catalog: &kinds.Catalog{}, Replaced: map[int]int{},
		byKind: map[schema.GroupKind][]*Entry{}, byName: map[identity][]*Entry{}, definitions: map[int]func() error{},
	}
	for _, e := range entries {
		// A definition that is not known in full defines nothing, so its objects are taken as they are written.
		if kinds.IsDefinition(e.GroupVersionKind) && e.Unknowns.At("spec") == nil && !e.Patch {
			s.definitions[e.Index] = s.Catalog.Define(e.Object)
		}
	}
	latest := map[identity]*Entry{}
	for _, e := range entries {
		if e.Name == "" || e.Unknowns.At("metadata", "namespace") != nil {
			continue
		}
		id := s.identify(e)
		if earlier := latest[id]; earlier != nil {
			s.Replaced[earlier.Index] = e.Index
		}
		latest[id] = e
	}
	s.Entries = slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool {
		_, replaced := s.Replaced[e.Index]
		return replaced
	})
	for _, e := range s.Entries {
		name := identity{GroupKind: e.GroupKind(), name: e.Name}
		s.byKind[e.GroupKind()], s.byName[name] = append(s.byKind[e.GroupKind()], e), append(s.byName[name], e)
	}
	return s
}

func (s *Store) identify(e *Entry) identity {
	id := identity{e.GroupKind(), cmp.Or(e.Namespace, metav1.NamespaceDefault), e.Name}
	if id.namespace != metav1.NamespaceDefault {
		// A server drops the namespace of a cluster-scoped object.
		if versions := s.Catalog.Versions(e.GroupKind()); len(versions) > 0 && !versions[0].Namespaced {
			id.namespace = metav1.NamespaceDefault
		}
	}
	return id
}

// OfKind returns the entries of a kind, in any version.
func (s *Store) OfKind(kind schema.GroupKind) []*Entry {
	return s.byKind[kind]
}

// Named returns the entries of a kind that have a name, in any namespace.
func (s *Store) Named(kind schema.GroupKind, name string) []*Entry {
	return s.byName[identity{GroupKind: kind, name: name}]
}

// CheckDefinition returns why an entry is a CustomResourceDefinition that defines nothing, or nil.
func (s *Store) CheckDefinition(e *Entry) error {
	if check := s.definitions[e.Index]; check != nil {
		return check()
	}
	return nil
}

package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
)

// Registered is a policy, a binding or a webhook configuration in its v1 type.
type Registered[T any] struct {
	Index  int
	Name   string
	Object *T
	Gaps   *unknown.Tree
}

// Registrations decodes the objects of an admissionregistration kind, in the order of their names. Every version
// has the fields of v1, so writing out its own defaults keeps its meaning. Of two with one name, the later counts.
func Registrations[T any](s *Store, kind string) []Registered[T] {
	var all []Registered[T]
	for _, given := range slices.Backward(s.given[schema.GroupKind{Group: registration.GroupName, Kind: kind}]) {
		r := Registered[T]{Index: given.Index, Object: new(T)}
		var plain map[string]any
		plain, r.Gaps = unknown.Extract(given.Object)
		apiversions.Default(plain)
		dropped, err := kinds.Unmarshal(plain, r.Object)
		r.Name = any(r.Object).(metav1.Object).GetName()
		if err = cmp.Or(err, s.checkRegistration(kinds.Of(plain), r.Name, r.Gaps, dropped)); err != nil {
			s.Reject(given.Index, err)
		} else {
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b Registered[T]) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b Registered[T]) bool { return a.Name == b.Name && a.Name != "" })
}

// checkRegistration refuses a field that the kind does not have: a misspelt one would switch a check off unseen.
func (s *Store) checkRegistration(gvk schema.GroupVersionKind, name string, gaps *unknown.Tree, dropped []string) error {
	if s.Catalog.Lookup(gvk) == nil {
		return &kinds.FieldError{Path: "apiVersion", Err: fmt.Errorf("%s has no version %q", gvk.Kind, gvk.Version)}
	}
	if name == "" && gaps.At("metadata", "name") == nil {
		return &kinds.FieldError{Path: "metadata", Err: errors.New("metadata.name is required")}
	}
	if len(dropped) > 0 {
		return &kinds.FieldError{Path: dropped[0], Err: fmt.Errorf("unknown field %q", dropped[0])}
	}
	return nil
}

// Package diff compares what a program declares with what it declared before and with what the cluster holds.
// It matches list entries by their merge key and sees through server defaults. It makes no request.
package diff

import (
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Change is one difference. Its path has property names, and positions in the new list; a deleted entry has its
// position in the old one.
type Change struct {
	Path resource.PropertyPath
	Kind pulumirpc.PropertyDiff_Kind
	// Live is set when the old value is in the outputs, not in the old inputs.
	Live bool
}

// Side is one version of a value: as the program declares it, and as it is once defaults are applied.
type Side struct{ Declared, Effective any }

// Literal returns a side that has no defaults.
func Literal(v any) Side { return Side{v, v} }

func (s Side) field(name string) Side {
	return Side{value.At[any](s.Declared, name), value.At[any](s.Effective, name)}
}

// Compare returns the changes from old to next, outside the ignored paths. A field that next declares for the first
// time is a change, even at its default, unless live is given and has that value already.
func Compare(node shape.Node, old, next Side, live any, ignore []resource.PropertyPath) []Change {
	return comparison{ignore}.values(nil, node, old, next, live)
}

// Equivalent reports whether two values mean the same.
func Equivalent(node shape.Node, a, b any) bool {
	return len(Compare(node, Literal(a), Literal(b), nil, nil)) == 0
}

type comparison struct{ ignore []resource.PropertyPath }

func (c comparison) values(path resource.PropertyPath, node shape.Node, old, next Side, live any) []Change {
	if slices.ContainsFunc(c.ignore, func(pattern resource.PropertyPath) bool { return pattern.Contains(path) }) {
		return nil
	}
	if node.Atomic(next.Effective) {
		if old.Declared == nil && next.Declared != nil {
			old.Effective = live
		}
		live = nil
	}
	kind := pulumirpc.PropertyDiff_UPDATE
	if old.Declared == nil && next.Declared != nil {
		kind = pulumirpc.PropertyDiff_ADD
	} else if old.Declared != nil && next.Declared == nil {
		kind = pulumirpc.PropertyDiff_DELETE
	}
	inner, alike := c.inside(path, node, old, next, live)
	if !alike || len(inner) > 0 && kind != pulumirpc.PropertyDiff_UPDATE {
		return []Change{{Path: path, Kind: kind}}
	}
	return inner
}

// inside returns the changes within two values, or false if they differ as a whole.
func (c comparison) inside(path resource.PropertyPath, node shape.Node, old, next Side, live any) ([]Change, bool) {
	before := old.Effective
	if before == nil && live != nil && next.Declared != nil {
		before = emptyLike(live)
	}
	if reflect.TypeOf(before) != reflect.TypeOf(next.Effective) {
		return nil, false
	}
	if node.Atomic(before) {
		// One manager owns all of it, so nothing inside is left to someone else.
		old, next = Literal(before), Literal(next.Effective)
	}
	switch before := before.(type) {
	case value.Object:
		var changes []Change
		for _, name := range value.Keys(before, next.Effective.(value.Object)) {
			changes = append(changes, c.values(fieldPath(path, node, name), node.Field(name), old.field(name), next.field(name), value.At[any](live, name))...)
		}
		return changes, true
	case []any:
		return c.entries(path, node, old, next, live), true
	case value.Unknown:
		return nil, false
	}
	return nil, before == next.Effective
}

func emptyLike(v any) any {
	if _, isList := v.([]any); isList {
		return []any{}
	}
	return value.Object{}
}

func (c comparison) entries(path resource.PropertyPath, node shape.Node, old, next Side, live any) []Change {
	oldList, _ := old.Effective.([]any)
	oldOrder, nextOrder := node.Identities(oldList), node.Identities(next.Effective.([]any))
	oldAt, nextAt, liveAt := old.entries(node), next.entries(node), node.Index(live)
	var changes []Change
	for i, identity := range nextOrder {
		changes = append(changes, c.values(extend(path, i), node.Elem(), oldAt[identity], nextAt[identity], liveAt[identity])...)
	}
	for i, identity := range oldOrder {
		if _, kept := nextAt[identity]; !kept {
			changes = append(changes, c.values(extend(path, i), node.Elem(), oldAt[identity], Side{}, nil)...)
		}
	}
	if node.Ordered() && !slices.Equal(among(oldOrder, nextAt), among(nextOrder, oldAt)) {
		changes = append(changes, Change{Path: path, Kind: pulumirpc.PropertyDiff_UPDATE})
	}
	return changes
}

func (s Side) entries(node shape.Node) map[string]Side {
	declared, sides := node.Index(s.Declared), map[string]Side{}
	for identity, effective := range node.Index(s.Effective) {
		sides[identity] = Side{declared[identity], effective}
	}
	return sides
}

func among(identities []string, sides map[string]Side) []string {
	return slices.DeleteFunc(slices.Clone(identities), func(identity string) bool {
		_, found := sides[identity]
		return !found
	})
}

func fieldPath(path resource.PropertyPath, node shape.Node, name string) resource.PropertyPath {
	if node.Unlisted(name) {
		path = extend(path, model.Unlisted)
	}
	return extend(path, node.Property(name))
}

func extend(path resource.PropertyPath, step any) resource.PropertyPath {
	return append(slices.Clip(path), step)
}

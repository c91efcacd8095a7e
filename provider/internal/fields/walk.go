package fields

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smd "sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Part is a value that a field manager can own.
type Part struct {
	Path  Path
	Node  shape.Node
	Value any
}

// Leaf reports whether the part is owned whole.
func (p Part) Leaf() bool {
	obj, isObject := p.Value.(value.Object)
	return p.Node.Atomic(p.Value) || isObject && len(obj) == 0 || len(p.Path) > 0 && p.Path[len(p.Path)-1].Value != nil
}

// Walk visits the parts of a known, revealed object. It enters a part when visit returns true.
func Walk(node shape.Node, obj value.Object, visit func(Part) bool) {
	var walk func(Part)
	walk = func(parent Part) {
		for _, part := range parent.children() {
			if visit(part) && !part.Leaf() {
				walk(part)
			}
		}
	}
	walk(Part{Node: node, Value: obj})
}

// Leaves returns the parts of obj that are owned whole.
func Leaves(node shape.Node, obj value.Object) []Part {
	var leaves []Part
	Walk(node, obj, func(part Part) bool {
		if part.Leaf() {
			leaves = append(leaves, part)
		}
		return true
	})
	return leaves
}

func (p Part) children() []Part {
	var parts []Part
	switch v := p.Value.(type) {
	case value.Object:
		for _, name := range value.Keys(v) {
			parts = append(parts, p.field(name))
		}
	case []any:
		for i, entry := range v {
			parts = append(parts, Part{extend(p.Path, entryStep(p.Node, entry, i)), p.Node.Elem(), entry})
		}
	}
	return parts
}

func (p Part) field(name string) Part {
	return Part{Child(p.Path, name), p.Node.Field(name), value.At[any](p.Value, name)}
}

func entryStep(list shape.Node, entry any, index int) fieldpath.PathElement {
	if list.IsSet() {
		return fieldpath.ValueElement(smd.NewValueInterface(entry))
	}
	var key []any
	for _, name := range list.MergeKeys() {
		if part := value.At[any](entry, name); part != nil {
			key = append(key, name, part)
		}
	}
	if key == nil {
		return fieldpath.IndexElement(index)
	}
	return fieldpath.KeyElementByFields(key...)
}

// Match is a place that a Pulumi property path selects.
type Match struct {
	Path Path
	// Unit is what a field manager owns there: Path, or the atomic value around it.
	Unit Path
}

// Select resolves a Pulumi property path, with its positions and wildcards, in a known, revealed object. Fields
// need not be present, but list entries must.
func Select(node shape.Node, obj value.Object, pattern resource.PropertyPath) []Match {
	return selectIn(Part{Node: node, Value: obj}, nil, pattern)
}

func selectIn(part Part, unit Path, pattern resource.PropertyPath) []Match {
	present := part.Value
	if present == nil {
		present = value.Object{}
	}
	if unit == nil && (len(pattern) == 0 || part.Node.Atomic(present)) {
		unit = part.Path
	}
	if len(pattern) == 0 {
		return []Match{{part.Path, unit}}
	}
	var next []Part
	switch step := pattern[0].(type) {
	case int:
		if entries := part.children(); step >= 0 && step < len(entries) {
			next = entries[step : step+1]
		}
	case string:
		switch {
		case step == "*":
			next = part.children()
		case step == model.Unlisted && part.Node.Unlisted(step) && len(pattern) > 1:
			next = []Part{part}
		default:
			next = []Part{part.field(part.Node.WireName(step))}
		}
	}
	var matches []Match
	for _, child := range next {
		matches = append(matches, selectIn(child, unit, pattern[1:])...)
	}
	return matches
}

// Locate returns the Pulumi property path of a place in obj whose names need no escaping.
func Locate(obj value.Object, path Path) resource.PropertyPath {
	located := make(resource.PropertyPath, len(path))
	for i, step := range path {
		if step.FieldName != nil {
			located[i] = *step.FieldName
		} else {
			list, _ := Get(obj, path[:i])
			located[i] = position(list, step)
		}
	}
	return located
}

package fields

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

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
	case where:
		next = slices.DeleteFunc(part.children(), func(entry Part) bool {
			return !step.selects(part.Node, entry.Value)
		})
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

// Locate returns a place in obj as wire names and positions.
func Locate(node shape.Node, obj value.Object, path Path) resource.PropertyPath {
	located := make(resource.PropertyPath, len(path))
	for i, step := range path {
		if step.FieldName != nil {
			located[i] = *step.FieldName
		} else {
			list, _ := Get(node, obj, path[:i])
			located[i] = position(NodeAt(node, path[:i]), list, step)
		}
	}
	return located
}

// SelectAll returns the places that any of the patterns select.
func SelectAll(node shape.Node, obj value.Object, patterns []resource.PropertyPath) []Match {
	var matches []Match
	for _, pattern := range patterns {
		matches = append(matches, Select(node, obj, pattern)...)
	}
	return matches
}

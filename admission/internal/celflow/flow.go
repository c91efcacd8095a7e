package celflow

import (
	"maps"
	"reflect"
	"slices"
)

// These bound the work on a policy whose variables multiply each other.
const (
	maxPaths     = 48
	maxConstants = 64
	maxDepth     = 16
)

// flow is where a value may come from.
type flow struct {
	paths     []Path
	constants []any
	// entries is the flow of a list that the expression builds.
	entries *flow
	// open says that the value may be something else: it is computed from these, or has another source too.
	open bool
	// summed says that it is a sum of these. The entries of summed lists are still their own.
	summed bool
}

func (f flow) union(other flow) flow {
	result := flow{open: f.open || other.open, summed: f.summed || other.summed, entries: f.entries}
	result.paths = appendNew(slices.Clip(f.paths), other.paths, maxPaths)
	result.constants = appendNew(slices.Clip(f.constants), other.constants, maxConstants)
	result.open = result.open || len(result.paths) == maxPaths || len(result.constants) == maxConstants
	if f.entries == nil {
		result.entries = other.entries
	} else if other.entries != nil {
		result.entries = new(f.entries.union(*other.entries))
	}
	return result
}

func appendNew[T any](list, more []T, limit int) []T {
	for _, candidate := range more {
		if len(list) < limit && !slices.ContainsFunc(list, func(had T) bool { return reflect.DeepEqual(had, candidate) }) {
			list = append(list, candidate)
		}
	}
	return list
}

// step returns the flow of a field, of the entries or of the size.
func (f flow) step(step string) flow {
	result := flow{open: f.open}
	for _, path := range f.paths {
		if len(path) < maxDepth && path[len(path)-1] != Size {
			result.paths = append(result.paths, path.with(step))
		} else {
			result.open = true
		}
	}
	for _, constant := range f.constants {
		result.constants = appendNew(result.constants, partsOf(constant, step), maxConstants)
	}
	if f.entries != nil && (step == Each || step == Value) {
		return result.union(*f.entries)
	}
	// A map that the expression builds is followed no further.
	result.open = result.open || f.entries != nil
	return result
}

func partsOf(constant any, step string) (parts []any) {
	switch constant := constant.(type) {
	case []any:
		switch step {
		case Each, Value:
			return constant
		case Size:
			return []any{int64(len(constant))}
		}
	case map[string]any:
		if step != Each && step != Value {
			if part, found := constant[step]; found {
				return []any{part}
			}
			return nil
		}
		for _, key := range slices.Sorted(maps.Keys(constant)) {
			if step == Each {
				parts = append(parts, key)
			} else {
				parts = append(parts, constant[key])
			}
		}
	}
	return parts
}

// scalars returns the constants that are strings, numbers or booleans.
func (f flow) scalars() []any {
	return slices.DeleteFunc(slices.Clone(f.constants), func(constant any) bool {
		switch constant.(type) {
		case string, int64, float64, bool:
			return false
		}
		return true
	})
}

func (f flow) strings() (all []string) {
	for _, constant := range f.constants {
		if text, isText := constant.(string); isText {
			all = append(all, text)
		}
	}
	return all
}

// exact reports whether the value is surely at one of the paths, or one of the constants.
func (f flow) exact() bool { return !f.open && !f.summed && f.entries == nil }

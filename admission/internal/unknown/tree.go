// Package unknown records which parts of an object are not known, and why.
package unknown

import (
	"maps"
	"slices"
	"strconv"
)

// Tree follows the shape of a value down to its unknown parts. A nil Tree means that all is known.
// Trees never change once made, so they can be shared.
type Tree struct {
	// why is set if the value is unknown as a whole. It completes a sentence that starts with the value's path.
	why string
	// children are by field name or list index. A nil entry is known, whatever rest says.
	children map[string]*Tree
	// rest holds for every other field or index.
	rest *Tree
}

// Whole is a value of which nothing is known.
func Whole(why string) *Tree {
	return &Tree{why: why}
}

// Except is a map of which only the given fields are known, each as far as its tree says.
func Except(why string, known map[string]*Tree) *Tree {
	return &Tree{children: known, rest: Whole(why)}
}

// Why says why the value is unknown as a whole. It is empty if any of the value is known.
func (t *Tree) Why() string {
	if t == nil {
		return ""
	}
	return t.why
}

// At returns the tree of the value at a path.
func (t *Tree) At(path ...string) *Tree {
	for _, key := range path {
		if t == nil || t.why != "" {
			break
		}
		child, listed := t.children[key]
		if !listed {
			child = t.rest
		}
		t = child
	}
	return t
}

// Keys returns the fields that have unknown parts, and whether any other field may have them too.
func (t *Tree) Keys() (keys []string, open bool) {
	for key, child := range t.children {
		if child != nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, t.rest != nil
}

// AnyWhy says why some part of the value is unknown.
func (t *Tree) AnyWhy() string {
	if t == nil || t.why != "" {
		return t.Why()
	}
	if keys, _ := t.Keys(); len(keys) > 0 {
		return t.children[keys[0]].AnyWhy()
	}
	return t.rest.AnyWhy()
}

// With returns the tree in which the value at a path is unknown as well.
func (t *Tree) With(why string, path ...string) *Tree {
	return Merge(t, Whole(why).Under(path...))
}

// Without returns the tree in which a field is known. It is nil if nothing else is unknown.
func (t *Tree) Without(key string) *Tree {
	if t == nil || t.why != "" {
		return t
	}
	if keys, open := t.Keys(); !open && !slices.ContainsFunc(keys, func(other string) bool { return other != key }) {
		return nil
	}
	rest := &Tree{children: map[string]*Tree{}, rest: t.rest}
	maps.Copy(rest.children, t.children)
	rest.children[key] = nil
	return rest
}

// Merge returns the tree of what is unknown in either.
func Merge(a, b *Tree) *Tree {
	switch {
	case b == nil || a.Why() != "":
		return a
	case a == nil || b.why != "":
		return b
	}
	merged := &Tree{children: map[string]*Tree{}, rest: Merge(a.rest, b.rest)}
	for _, side := range []*Tree{a, b} {
		for key := range side.children {
			if _, done := merged.children[key]; !done {
				merged.children[key] = Merge(a.At(key), b.At(key))
			}
		}
	}
	return merged
}

// Reordered returns the tree for the value after its lists may have been reordered: what was unknown in one
// element is unknown in all.
func (t *Tree) Reordered() *Tree {
	if t == nil || t.why != "" {
		return t
	}
	out := &Tree{children: map[string]*Tree{}, rest: t.rest.Reordered()}
	for _, key := range slices.Sorted(maps.Keys(t.children)) {
		if _, err := strconv.Atoi(key); err == nil {
			out.rest = Merge(out.rest, t.children[key].Reordered())
		} else {
			out.children[key] = t.children[key].Reordered()
		}
	}
	return out
}

// Graft returns the tree in which what another tree has at a path is unknown as well.
func (t *Tree) Graft(from *Tree, path ...string) *Tree {
	return Merge(t, from.At(path...).Under(path...))
}

// Under returns the tree of a value that holds this one at a path, and is otherwise known.
func (t *Tree) Under(path ...string) *Tree {
	if t == nil {
		return nil
	}
	for _, key := range slices.Backward(path) {
		t = &Tree{children: map[string]*Tree{key: t}}
	}
	return t
}

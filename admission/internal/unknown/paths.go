package unknown

import (
	"strconv"
	"strings"
)

var toDots = strings.NewReplacer(`["`, ".", "[", ".", `"]`, "", "]", "")

// steps splits a[0].b, a["0"]["b"] and a.0.b alike. A key with dots in it becomes several steps.
func steps(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(toDots.Replace(path), "."), ".")
}

// nextKey returns the longest key of a map that the steps spell, or else the first step, and the steps after it.
func nextKey[V any](holder map[string]V, steps []string) (key string, rest []string) {
	for end := len(steps); end > 1; end-- {
		key = strings.Join(steps[:end], ".")
		if _, found := holder[key]; found {
			return key, steps[end:]
		}
	}
	return steps[0], steps[1:]
}

// FromPaths returns the tree in which the values at paths such as webhooks[0].name are not known yet.
func FromPaths(paths []string) *Tree {
	if len(paths) == 0 {
		return nil
	}
	root := &Tree{}
	for _, path := range paths {
		at := root
		for _, step := range steps(path) {
			if at.children[step] == nil {
				if at.children == nil {
					at.children = map[string]*Tree{}
				}
				at.children[step] = &Tree{}
			}
			at = at.children[step]
		}
		at.why = notYet
	}
	return root
}

// AtPath is [Tree.At] for a path written as text.
func (t *Tree) AtPath(path string) *Tree {
	if t == nil {
		return nil
	}
	for rest := steps(path); len(rest) > 0 && t != nil && t.why == ""; {
		var key string
		key, rest = nextKey(t.children, rest)
		t = t.At(key)
	}
	return t
}

// ValueAt returns the part of a plain value at a path written as text, or nil.
func ValueAt(value any, path string) any {
	for rest := steps(path); len(rest) > 0; {
		switch holder := value.(type) {
		case map[string]any:
			var key string
			key, rest = nextKey(holder, rest)
			value = holder[key]
		case []any:
			i, err := strconv.Atoi(rest[0])
			if err != nil || i < 0 || i >= len(holder) {
				return nil
			}
			value, rest = holder[i], rest[1:]
		default:
			return nil
		}
	}
	return value
}

// Matching returns the tree of some value that has unknown parts, at a path in which "*" is any key or index.
func (t *Tree) Matching(pattern ...string) *Tree {
	if t == nil || t.why != "" || len(pattern) == 0 {
		return t
	}
	if pattern[0] != "*" {
		return t.At(pattern[0]).Matching(pattern[1:]...)
	}
	keys, _ := t.Keys()
	for _, key := range keys {
		if found := t.children[key].Matching(pattern[1:]...); found != nil {
			return found
		}
	}
	return t.rest.Matching(pattern[1:]...)
}

// Package jsondiff writes the JSON Patch (RFC 6902) that turns one plain object into another.
package jsondiff

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Operation is an "add", a "remove" or a "replace".
type Operation struct {
	Op, Path string
	Value    any
}

// Between returns the same operations in the same order for the same objects.
func Between(from, to map[string]any) []Operation {
	return diff(nil, "", from, to)
}

func diff(patch []Operation, path string, from, to any) []Operation {
	switch from := from.(type) {
	case map[string]any:
		if to, ok := to.(map[string]any); ok {
			return diffMaps(patch, path, from, to)
		}
	case []any:
		if to, ok := to.([]any); ok {
			return diffLists(patch, path, from, to)
		}
	}
	if reflect.DeepEqual(from, to) {
		return patch
	}
	return append(patch, Operation{"replace", path, to})
}

func diffMaps(patch []Operation, path string, from, to map[string]any) []Operation {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		at := path + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
		before, had := from[key]
		after, has := to[key]
		switch {
		case !has:
			patch = append(patch, Operation{"remove", at, nil})
		case !had:
			patch = append(patch, Operation{"add", at, after})
		default:
			patch = diff(patch, at, before, after)
		}
	}
	return patch
}

// diffLists sets a common end aside, so that an element put in front is one "add".
func diffLists(patch []Operation, path string, from, to []any) []Operation {
	for len(from) > 0 && len(to) > 0 && reflect.DeepEqual(from[len(from)-1], to[len(to)-1]) {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	for i := range max(len(from), len(to)) {
		switch {
		case i >= len(to):
			patch = append(patch, Operation{"remove", path + "/" + strconv.Itoa(len(to)), nil})
		case i >= len(from):
			patch = append(patch, Operation{"add", path + "/" + strconv.Itoa(i), to[i]})
		default:
			patch = diff(patch, path+"/"+strconv.Itoa(i), from[i], to[i])
		}
	}
	return patch
}

// Unescape returns the key that one step of a JSON Pointer (RFC 6901) stands for.
func Unescape(step string) string {
	return strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
}

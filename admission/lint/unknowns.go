package lint

import (
	"strconv"
	"strings"
)

// dotted gives one spelling to a[0].b, a["0"]["b"] and a.0.b, and ends each element with a dot.
func dotted(path string) string {
	if path == "" {
		return ""
	}
	for _, mark := range []string{`["`, "["} {
		path = strings.ReplaceAll(path, mark, ".")
	}
	for _, mark := range []string{`"]`, "]"} {
		path = strings.ReplaceAll(path, mark, "")
	}
	return strings.TrimPrefix(path, ".") + "."
}

// pathSet maps the dotted path of each member to true, and of whatever holds a member to false.
type pathSet map[string]bool

func (set pathSet) add(path string) {
	path = dotted(path)
	for _, holder := range holders(path) {
		if !set[holder] {
			set[holder] = false
		}
	}
	set[path] = true
}

// overlaps reports whether a dotted path is a member, holds one or lies inside one.
func (set pathSet) overlaps(path string) bool {
	_, found := set[path]
	for _, holder := range holders(path) {
		found = found || set[holder]
	}
	return found
}

// holders returns the paths above a dotted path, from the root down.
func holders(path string) []string {
	var above []string
	for end := 0; end < len(path); end += strings.IndexByte(path[end:], '.') + 1 {
		above = append(above, path[:end])
	}
	return above
}

// knows reports whether the values at these paths are known in full, be they absent or present.
func (s *subject) knows(paths ...string) bool {
	if len(s.hidden) == 0 && !s.Partial {
		return true
	}
	for _, path := range paths {
		if path = dotted(path); s.hidden.overlaps(path) || s.Partial && !holds(s.Object, path) {
			return false
		}
	}
	return true
}

// holds reports whether there is a value at a dotted path.
func holds(value any, path string) bool {
	if path == "" {
		return value != nil
	}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if rest, ok := strings.CutPrefix(path, key+"."); ok && holds(inner, rest) {
				return true
			}
		}
	case []any:
		index, rest, _ := strings.Cut(path, ".")
		i, err := strconv.Atoi(index)
		return err == nil && i >= 0 && i < len(value) && holds(value[i], rest)
	}
	return false
}

package lint

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const namespaceNameLabel = "kubernetes.io/metadata.name"

// world is the objects in sight.
type world struct {
	// alone says that one object is judged and nothing else can be seen.
	alone    bool
	subjects []*subject
	byKind   map[schema.GroupKind][]*subject
	byName   map[objectName][]*subject
	pods     podIndex
	// definitions holds the custom kinds that have been looked up.
	definitions map[schema.GroupVersionKind]*definition
}

type objectName struct {
	schema.GroupKind
	name string
}

// newWorld keeps one object of each identity. Those that are judged come before context, and whole objects
// before patches.
func newWorld(subjects []*subject) *world {
	w := &world{
		byKind:      map[schema.GroupKind][]*subject{},
		byName:      map[objectName][]*subject{},
		definitions: map[schema.GroupVersionKind]*definition{},
	}
	rank := func(s *subject) int {
		return slices.Index([]bool{!s.Context && !s.Partial, !s.Partial, true}, true)
	}
	type identity struct {
		objectName
		namespace string
	}
	seen := map[identity]bool{}
	for _, s := range slices.SortedStableFunc(slices.Values(subjects), func(a, b *subject) int { return rank(a) - rank(b) }) {
		name := objectName{s.GroupKind(), s.meta.Name}
		if id := (identity{name, s.namespace()}); !seen[id] || s.meta.Name == "" {
			seen[id] = true
			w.subjects = append(w.subjects, s)
			w.byKind[s.GroupKind()] = append(w.byKind[s.GroupKind()], s)
			w.byName[name] = append(w.byName[name], s)
		}
	}
	w.indexWorkloads()
	return w
}

func (w *world) named(kind schema.GroupKind, name string) []*subject {
	return w.byName[objectName{kind, name}]
}

// hasUnnamed reports whether an object of the kind may turn out to have any name.
func (w *world) hasUnnamed(kind schema.GroupKind) bool {
	return slices.ContainsFunc(w.named(kind, ""), func(s *subject) bool { return !s.knows("metadata.name") })
}

// namespaceLabels returns what is known of a namespace's labels, and whether the namespace is in sight.
func (w *world) namespaceLabels(name string) (set labelSet, seen bool) {
	set = labelSet{values: labels.Set{}, complete: true}
	if found := w.named(schema.GroupKind{Kind: "Namespace"}, name); len(found) > 0 {
		maps.Copy(set.values, found[0].meta.Labels)
		set.complete, seen = found[0].labels().complete, true
	}
	set.values[namespaceNameLabel] = name
	return set, seen
}

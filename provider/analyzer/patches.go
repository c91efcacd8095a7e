package analyzer

import (
	"maps"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// foldPatches applies each patch to its target, which is an object of the stack or else what a server returned.
// A patch with neither stays as it is.
func foldPatches(objects []*object) []*object {
	identity := func(o *object) string { return o.kind().GroupKind().String() + " " + value.ID(o.fields) }
	targets := map[string]*object{}
	for _, o := range objects {
		if !o.patch && (targets[identity(o)] == nil || !o.external) {
			targets[identity(o)] = o
		}
	}
	var folded []*object
	for _, o := range objects {
		target := targets[identity(o)]
		switch {
		case !o.patch || value.ID(o.fields) == "":
		case target != nil:
			apiVersion := target.marked["apiVersion"]
			patched := merge(target.marked, o.marked).(value.Object)
			patched["apiVersion"] = apiVersion
			target.set(patched)
			if target.external {
				target.urn, target.external = o.urn, false
			}
			continue
		case o.result != nil:
			o.set(merge(o.result, o.marked).(value.Object))
			o.patch, targets[identity(o)] = false, o
		}
		folded = append(folded, o)
	}
	return folded
}

// merge follows server-side apply in the kinds that matter here: objects merge by key, lists of named entries by
// name, and the rest is replaced.
func merge(base, patch any) any {
	base, patch = markedInside(base), markedInside(patch)
	if base == (value.Unknown{}) && (isObject(patch) || isNamedList(patch)) {
		return base
	}
	switch {
	case patch == nil:
		return base
	case isObject(base) && isObject(patch):
		merged := maps.Clone(base.(value.Object))
		for key, field := range patch.(value.Object) {
			if isAtomic(key) && field != nil {
				merged[key] = field
			} else {
				merged[key] = merge(merged[key], field)
			}
		}
		return merged
	case isNamedList(base) && isNamedList(patch):
		merged := slices.Clone(base.([]any))
		for _, entry := range patch.([]any) {
			if i := slices.IndexFunc(merged, func(other any) bool { return nameOf(other) == nameOf(entry) }); i >= 0 {
				merged[i] = merge(merged[i], entry)
			} else {
				merged = append(merged, entry)
			}
		}
		return merged
	default:
		return patch
	}
}

func isAtomic(key string) bool {
	return slices.Contains([]string{
		"selector", "namespaceSelector", "objectSelector", "matchConstraints", "matchResources", "paramKind", "paramRef",
	}, key)
}

func isObject(v any) bool {
	_, ok := v.(value.Object)
	return ok
}

func isNamedList(v any) bool {
	list, ok := v.([]any)
	return ok && !slices.ContainsFunc(list, func(entry any) bool { return nameOf(entry) == "" })
}

func nameOf(entry any) string {
	return value.At[string](value.Reveal(value.Object{"entry": entry}), "entry", "name")
}

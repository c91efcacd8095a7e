package search

import (
	"maps"
	"reflect"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celflow"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/fields"
)

// edit changes one field, in one or more of the parts of a draft.
type edit struct {
	// key tells edits apart, and is the same for all kinds that have the field.
	key   string
	parts []string
	steps []step
	// change returns the field's new value, or nil to remove it.
	change func(old any) any
}

// step leads into an object, a list or a map.
type step struct {
	// name is a field's, or celflow.Value for the first entry of a list and for every value of a map.
	name   string
	holder fields.Node
	// blank takes the holder's place if that is absent.
	blank any
}

// apply returns the draft with the edit, and whether that changed it. The two share all that did not change.
func (e *edit) apply(d draft) (draft, bool) {
	edited, changed := d, false
	for _, part := range e.parts {
		if d[part] == nil {
			continue
		}
		if value, differs := e.rewrite(d[part], e.steps); differs {
			if !changed {
				edited = maps.Clone(d)
			}
			edited[part], changed = value.(map[string]any), true
		}
	}
	return edited, changed
}

func (e *edit) rewrite(value any, steps []step) (any, bool) {
	if len(steps) == 0 {
		changed := e.change(value)
		return changed, !reflect.DeepEqual(changed, value)
	}
	s, rest := steps[0], steps[1:]
	if reflect.TypeOf(value) != reflect.TypeOf(s.blank) {
		value = s.blank
	}
	if list, isList := value.([]any); isList {
		list = slices.Clone(list)
		if len(list) == 0 {
			list = []any{nil}
		}
		first, changed := e.rewrite(list[0], rest)
		list[0] = first
		return list, changed && first != nil
	}
	object, keys := maps.Clone(value.(map[string]any)), []string{s.name}
	if s.name == celflow.Value {
		if keys = slices.Collect(maps.Keys(object)); len(keys) == 0 {
			keys = []string{sampleKey(s.holder)}
		}
	}
	changed := false
	for _, key := range keys {
		inner, differs := e.rewrite(object[key], rest)
		if changed = changed || differs; inner == nil {
			delete(object, key)
			continue
		}
		if group := alternatives[s.holder.Type]; slices.Contains(group, key) {
			maps.DeleteFunc(object, func(name string, _ any) bool { return slices.Contains(group, name) })
		}
		object[key] = inner
	}
	return object, changed
}

// path returns the names of the steps.
func (e *edit) path() []string {
	names := make([]string, len(e.steps))
	for i, s := range e.steps {
		names[i] = s.name
	}
	return names
}

// change is one thing to do to a field.
type change struct {
	label string
	steps []step
	to    func(old any) any
}

// changesFor returns what to do to the field that is read, in an object with a schema. It returns nothing if the object
// has no such field.
func changesFor(n fields.Node, path []string, read *celflow.Read) (changes []change) {
	var steps []step
	into := func(name string, inner fields.Node) {
		blank := sample(n)
		if _, isObject := blank.(map[string]any); !isObject || n.Form() == fields.Open && name == celflow.Value {
			blank = []any{}
		}
		steps, n = append(slices.Clip(steps), step{name, n, blank}), inner
	}
	set := func(values ...any) {
		for _, value := range values {
			changes = append(changes, change{encode(value), steps, func(any) any { return value }})
		}
	}
	for i, name := range path {
		last := i == len(path)-1
		switch form := n.Form(); {
		case name == celflow.Size:
			set(valuesOfSizes(n, read.Constants)...)
			return changes
		case name == celflow.Each && form == fields.Map && last:
			// Constants that are compared with a map's keys are the keys to add and remove.
			holder, holderSteps := n, steps
			for _, key := range stringsAround(read) {
				n, steps = holder, holderSteps
				into(key, n.Element())
				set(sample(n), nil)
			}
			return changes
		case name == celflow.Each || name == celflow.Value:
			if form != fields.List && form != fields.Open && (form != fields.Map || name == celflow.Each) {
				return nil
			}
			if last && form == fields.List {
				changes = additions(n, steps, read)
			}
			into(celflow.Value, n.Element())
		default:
			inner, exists := n.Field(name)
			if !exists {
				return nil
			}
			into(name, inner)
		}
	}
	if len(steps) > 0 {
		set(append(valuesFor(n, read), nil)...)
	}
	return changes
}

// additions returns the changes that make a list longer: by its first entry again, by a plain one, and by each constant.
func additions(list fields.Node, steps []step, read *celflow.Read) []change {
	adding := func(label string, entry func(entries []any) any) change {
		return change{label, steps, func(old any) any {
			entries, _ := old.([]any)
			if len(entries) == 0 {
				entries = sampleList(list, 1)
			}
			return append(slices.Clip(entries), entry(entries))
		}}
	}
	changes := []change{
		adding("+first", func(entries []any) any { return entries[0] }),
		adding("+plain", func(entries []any) any { return numbered(sample(list.Element()), len(entries)) }),
	}
	for _, constant := range read.Constants {
		if _, isText := constant.(string); isText && list.Element().Form() == fields.String {
			changes = append(changes, adding("+"+encode(constant), func([]any) any { return constant }))
		}
	}
	return changes
}

// With returns an object with a value at a path of fields. The two share the rest.
func With(object map[string]any, value any, path ...string) map[string]any {
	if len(path) > 1 {
		inner, _ := object[path[0]].(map[string]any)
		value = With(inner, value, path[1:]...)
	}
	changed := map[string]any{}
	maps.Copy(changed, object)
	changed[path[0]] = value
	return changed
}

package kinds

import (
	"k8s.io/kube-openapi/pkg/schemaconv"
	mergeschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Merge returns what server-side apply makes of an object and a patch. Both may hold [unknown.Value].
func (c *Catalog) Merge(base, patch map[string]any) (map[string]any, error) {
	mergeType, err := c.patchType(base)
	if err != nil {
		return nil, err
	}
	var sides [2]*typed.TypedValue
	for i, plain := range []map[string]any{base, patch} {
		copied, err := CopyAsJSON(plain)
		if err != nil {
			return nil, err
		}
		if i == 1 {
			delete(copied, "apiVersion")
			dropNulls(copied)
		}
		if sides[i], err = mergeType.FromUnstructured(copied, typed.AllowDuplicates); err != nil {
			return nil, err
		}
	}
	merged, err := sides[0].Merge(sides[1])
	if err != nil {
		return nil, err
	}
	object, _ := keepUnknown(base, merged.AsValue().Unstructured()).(map[string]any)
	return object, nil
}

// dropNulls removes the fields that a patch does not set.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if dropNulls(inner); inner == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, inner := range value {
			dropNulls(inner)
		}
	}
}

// keepUnknown marks again the unknown maps and lists of base that a patch added to: the rest of them is still unknown.
func keepUnknown(base, merged any) any {
	switch merged := merged.(type) {
	case map[string]any:
		if base == unknown.Value {
			return base
		}
		fields, _ := base.(map[string]any)
		for key := range merged {
			merged[key] = keepUnknown(fields[key], merged[key])
		}
	case []any:
		if base == unknown.Value {
			return base
		}
		entries, _ := base.([]any)
		for i := range min(len(entries), len(merged)) {
			merged[i] = keepUnknown(entries[i], merged[i])
		}
	}
	return merged
}

// patchType returns the type by which an object is merged. A removed version has the lists of the preferred one.
func (c *Catalog) patchType(object map[string]any) (typed.ParseableType, error) {
	kind := c.Lookup(Of(object))
	if kind == nil {
		return typed.DeducedParseableType, nil
	}
	if kind.Definition == "" {
		kind = c.Versions(kind.GroupKind())[0]
	}
	m := &kind.merger
	m.patchTypeOnce.Do(func() {
		var types *mergeschema.Schema
		if types, m.patchTypeErr = schemaconv.ToSchemaFromOpenAPI(kind.definitions(), true); m.patchTypeErr != nil {
			return
		}
		for i := range types.Types {
			allowUnknownValues(&types.Types[i].Atom)
		}
		m.patchType = typed.ParseableType{Schema: types, TypeRef: mergeschema.TypeRef{NamedType: &kind.Definition}}
	})
	return m.patchType, m.patchTypeErr
}

// allowUnknownValues lets a string, and so the mark of an unknown value, stand wherever the type wants something else.
func allowUnknownValues(atom *mergeschema.Atom) {
	if *atom == (mergeschema.Atom{}) {
		return // The reference is by name.
	}
	atom.Scalar = new(mergeschema.Untyped)
	if atom.List != nil {
		allowUnknownValues(&atom.List.ElementType.Inlined)
	}
	if atom.Map != nil {
		allowUnknownValues(&atom.Map.ElementType.Inlined)
		for i := range atom.Fields {
			allowUnknownValues(&atom.Fields[i].Type.Inlined)
		}
	}
}

package manifest

// Resource says how a Pulumi stack holds an object.
type Resource struct {
	// LogicalName is set if the provider chose the object's name. It is the name that the program uses.
	LogicalName string
	// Read is set for an object that the stack only reads, and Patch for a part of one that is not in the stack.
	Read, Patch bool
	// Patched is set if all that the stack has of the object is a patch, even where the rest is known.
	Patched bool
	// Unchanged is set by a preview for an object that its update leaves alone.
	Unchanged bool
}

// Part returns an object that was made from the value at a path, with that value's lines.
func (d Document) Part(path string, object map[string]any) Document {
	part := Document{File: d.File, Line: d.LineOf(path), Object: object}
	at := &d.position
	for at != nil && path != "" {
		at, path = at.step(path)
	}
	if at != nil {
		part.position = *at
	}
	return part
}

// isPulumiOutput recognises what `pulumi preview --json` and `pulumi stack export` print.
func isPulumiOutput(object map[string]any) bool {
	if object["apiVersion"] != nil || object["kind"] != nil {
		return false
	}
	deployment, _ := object["deployment"].(map[string]any)
	_, isExport := deployment["manifest"]
	_, isPreview := object["changeSummary"]
	// A preview that failed may have no summary.
	for list, key := range map[string]string{"steps": "urn", "diagnostics": "severity"} {
		if entries, _ := object[list].([]any); len(entries) > 0 {
			first, _ := entries[0].(map[string]any)
			isPreview = isPreview || first[key] != nil
		}
	}
	return isExport || isPreview
}

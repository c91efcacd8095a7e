package checker

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// isRead reports whether a Pulumi stack only reads an object, which makes it context.
func isRead(document manifest.Document) bool {
	return document.Resource != nil && document.Resource.Read
}

func isPatch(document manifest.Document) bool {
	return document.Resource != nil && document.Resource.Patch
}

// WithoutPatches leaves out a Pulumi stack's patches of objects that the stack does not have.
func WithoutPatches(documents []manifest.Document, warn func(string)) []manifest.Document {
	return slices.DeleteFunc(slices.Clone(documents), func(document manifest.Document) bool {
		if isPatch(document) {
			warn(fmt.Sprintf("%s: skipped a patch of %s, which is not in the stack", document.At(""), describe(document.Object)))
		}
		return isPatch(document)
	})
}

// logicalName is what a Pulumi program calls an object that its provider named. For any other it is empty.
func logicalName(document manifest.Document) string {
	if document.Resource == nil {
		return ""
	}
	return document.Resource.LogicalName
}

// knownName is empty for a name that a preview does not know, as it is in the engine's results.
func knownName(object map[string]any) string {
	if name := meta(object).GetName(); name != admission.UnknownValue {
		return name
	}
	return ""
}

// autoNames maps the logical identity of each auto-named object to the name that its provider chose. Files cannot
// know that name, so they use the logical one.
type autoNames map[identity]string

func autoNamesIn(documents []manifest.Document) autoNames {
	names := autoNames{}
	for _, document := range documents {
		if id := identify(document.Object); logicalName(document) != "" && id.name != admission.UnknownValue {
			names[identity{id.GroupKind, id.namespace, logicalName(document)}] = id.name
		}
	}
	for _, document := range documents {
		if document.Resource != nil { // A real name in the stack takes precedence over a logical one.
			delete(names, identify(document.Object))
		}
	}
	return names
}

// namespace returns the name of the Namespace that is meant.
func (n autoNames) namespace(name string) string {
	if chosen := n[identity{schema.GroupKind{Kind: "Namespace"}, "default", name}]; chosen != "" {
		return chosen
	}
	return name
}

// inNamespace returns a file's object in the Namespace that it means.
func (n autoNames) inNamespace(document manifest.Document) manifest.Document {
	if len(n) == 0 || document.Resource != nil {
		return document
	}
	if written := meta(document.Object).GetNamespace(); n.namespace(written) != written {
		document.Object = withMetadata(document.Object, "namespace", n.namespace(written))
	}
	return document
}

// asContext also gives files' objects the names of the auto-named ones that they are to replace.
func (n autoNames) asContext(documents []manifest.Document) []manifest.Document {
	documents = slices.Clone(documents)
	for i := range documents {
		documents[i] = n.inNamespace(documents[i])
		if chosen := n[identify(documents[i].Object)]; chosen != "" && documents[i].Resource == nil {
			documents[i].Resource = &manifest.Resource{LogicalName: meta(documents[i].Object).GetName()}
			documents[i].Object = withMetadata(documents[i].Object, "name", chosen)
		}
	}
	return documents
}

// withMetadata returns a copy of an object that has metadata, with one field of that changed.
func withMetadata(object map[string]any, field, value string) map[string]any {
	metadata := maps.Clone(object["metadata"].(map[string]any))
	object = maps.Clone(object)
	metadata[field], object["metadata"] = value, metadata
	return object
}

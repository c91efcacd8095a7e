package checker

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// identity pairs an object with its stored form.
type identity struct {
	schema.GroupKind
	namespace, name string
}

func identify(object map[string]any) identity {
	id := identity{kindOf(object).GroupKind(), cmp.Or(meta(object).GetNamespace(), "default"), meta(object).GetName()}
	if id.Group == apiversions.AdmissionGroup {
		id.namespace = "" // These kinds have none, though charts often write one.
	}
	return id
}

func meta(object map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object}
}

func kindOf(object map[string]any) schema.GroupVersionKind { return meta(object).GroupVersionKind() }

// isRegistration reports whether an object is a policy, a binding or a webhook configuration.
func isRegistration(object map[string]any) bool {
	return kindOf(object).Group == apiversions.AdmissionGroup
}

func isPolicy(object map[string]any) bool {
	return isRegistration(object) && strings.HasSuffix(kindOf(object).Kind, "AdmissionPolicy")
}

func objectsOf(documents []manifest.Document) []map[string]any {
	objects := make([]map[string]any, len(documents))
	for i, document := range documents {
		objects[i] = document.Object
	}
	return objects
}

func documentsOf(objects []map[string]any) []manifest.Document {
	documents := make([]manifest.Document, len(objects))
	for i, object := range objects {
		documents[i].Object = object
	}
	return documents
}

// latest drops each document that a later one of the same name replaces.
func latest(documents []manifest.Document) (kept []manifest.Document) {
	replaced := admission.Replaced(objectsOf(documents))
	for i, document := range documents {
		if _, gone := replaced[i]; !gone {
			kept = append(kept, document)
		}
	}
	return kept
}

// warnOfDuplicates names each document that replaces a different one.
func warnOfDuplicates(documents []manifest.Document, warn func(string)) {
	replaced := admission.Replaced(objectsOf(documents))
	for _, i := range slices.Sorted(maps.Keys(replaced)) {
		if earlier, later := documents[i], documents[replaced[i]]; !reflect.DeepEqual(earlier.Object, later.Object) {
			warn(fmt.Sprintf("%s: %s replaces the one at %s", later.At(""), describe(later.Object), earlier.At("")))
		}
	}
}

func describe(object map[string]any) string {
	return fmt.Sprintf("%s %q", kindOf(object).Kind, meta(object).GetName())
}

package lint

import (
	"encoding/json"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

var definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// definition is what a CustomResourceDefinition says of one version.
type definition struct {
	served bool
	// schema is the openAPIV3Schema, if there is one.
	schema []byte
}

// definition returns nil for a kind that nothing in sight defines.
func (w *world) definition(kind schema.GroupVersionKind) *definition {
	if d, cached := w.definitions[kind]; cached || w.alone {
		return d
	}
	w.definitions[kind] = nil
	for _, crd := range w.byKind[definitionKind] {
		if crd.text("spec", "group") == kind.Group && crd.text("spec", "names", "kind") == kind.Kind && crd.knows("spec") && !crd.Partial {
			w.definitions[kind] = crd.defines(kind.Version)
			break
		}
	}
	return w.definitions[kind]
}

func (s *subject) text(fields ...string) string {
	text, _, _ := unstructured.NestedString(s.Object, fields...)
	return text
}

// defines reads a v1 definition, or a v1beta1 one, which may hold its version and its schema at the top.
func (s *subject) defines(version string) *definition {
	d := &definition{served: s.text("spec", "version") == version}
	openAPI, _, _ := unstructured.NestedFieldNoCopy(s.Object, "spec", "validation", "openAPIV3Schema")
	listed, _, _ := unstructured.NestedFieldNoCopy(s.Object, "spec", "versions")
	versions, _ := listed.([]any)
	for _, entry := range versions {
		if fields, _ := entry.(map[string]any); fields["name"] == version {
			d.served = fields["served"] != false
			if own, found, _ := unstructured.NestedFieldNoCopy(fields, "schema", "openAPIV3Schema"); found {
				openAPI = own
			}
		}
	}
	if openAPI != nil {
		d.schema, _ = json.Marshal(openAPI)
	}
	return d
}

// schemaOf returns nil for a kind that is neither built in nor defined in sight.
func (w *world) schemaOf(kind schema.GroupVersionKind) *spec.Schema {
	d := w.definition(kind)
	if d == nil {
		found, _ := builtin.Resolver{}.ResolveSchema(kind)
		return found
	}
	var custom spec.Schema
	if json.Unmarshal(d.schema, &custom) != nil || len(custom.Properties) == 0 {
		return nil
	}
	// A definition need not repeat what every object has.
	if model := w.schemaOf(schema.GroupVersionKind{Version: v1, Kind: "ConfigMap"}); model != nil {
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			custom.Properties[name] = model.Properties[name]
		}
	}
	return &custom
}

// kindOf returns the name of a resource's kind, or "".
func (w *world) kindOf(resource schema.GroupVersionResource) string {
	if crds := w.named(definitionKind, resource.GroupResource().String()); len(crds) > 0 && resource.Group != "" {
		return crds[0].text("spec", "names", "kind")
	}
	for _, known := range builtin.Resources() {
		if known.GroupVersionResource() == resource {
			return known.Kind
		}
	}
	return ""
}

// typesInSight returns what a policy's expressions can see.
func (s *subject) typesInSight(w *world) celcheck.Policy {
	policy := celcheck.Policy{
		HasParams:     s.policy.ParamKind != nil || !s.knows("spec.paramKind"),
		MoreVariables: !s.knows("spec.variables"),
	}
	if kind := s.policy.ParamKind; kind != nil && s.knows("spec.paramKind") {
		policy.Params = w.schemaOf(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind))
	}
	if s.policy.MatchConstraints == nil || !s.knows("spec.matchConstraints.resourceRules") {
		return policy
	}
	seen := map[schema.GroupVersionResource]bool{}
	for _, rule := range s.policy.MatchConstraints.ResourceRules {
		resources, all := resourcesOf(rule.Rule)
		policy.MoreKinds = policy.MoreKinds || !all
		for _, resource := range slices.DeleteFunc(resources, func(r schema.GroupVersionResource) bool { return seen[r] }) {
			seen[resource] = true
			kind := resource.GroupVersion().WithKind(w.kindOf(resource))
			if found := w.schemaOf(kind); found != nil {
				policy.Kinds = append(policy.Kinds, celcheck.Kind{Name: kind.GroupVersion().String() + " " + kind.Kind, Schema: found})
			} else {
				policy.MoreKinds = true
			}
		}
	}
	return policy
}

// maxTypedResources bounds the work on a rule that names a great many.
const maxTypedResources = 256

// resourcesOf spells a rule out, and reports whether that is all of it. Any version is read as v1.
func resourcesOf(rule admissionv1.Rule) (resources []schema.GroupVersionResource, all bool) {
	if len(rule.APIGroups)*len(rule.APIVersions)*len(rule.Resources) > maxTypedResources {
		return nil, false
	}
	for _, group := range rule.APIGroups {
		for _, version := range rule.APIVersions {
			for _, name := range rule.Resources {
				resources = append(resources, schema.GroupVersionResource{Group: group, Version: strings.Replace(version, wildcard, v1, 1), Resource: name})
			}
		}
	}
	return resources, true
}

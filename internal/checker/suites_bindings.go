package checker

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// assumeBindings makes up a binding for each policy that has none, since policy libraries ship without bindings, and
// describes each. It skips a Pulumi stack's policies, where that would hide a forgotten binding. given is the part of
// the documents that is the case's own.
func assumeBindings(documents, given []manifest.Document) (bindings []manifest.Document, assumptions []string, err error) {
	present, taken := map[policyPart]bool{}, map[identity]bool{}
	for _, document := range documents {
		present[policyPartOf(document.Object)], taken[identify(document.Object)] = true, true
	}
	catalog := sync.OnceValue(func() *admission.Catalog { return admission.NewCatalog(objectsOf(documents)) })
	params := byKind(documents)
	maps.Copy(params, byKind(latest(given)))
	for _, policy := range documents {
		part := policyPartOf(policy.Object)
		if !isPolicy(policy.Object) || present[part.asBinding()] || policy.Resource != nil {
			continue
		}
		spec, how := map[string]any{"policyName": part.policy}, "bound"
		if strings.HasPrefix(part.policyKind, "Validating") {
			spec["validationActions"], how = []any{"Deny"}, "bound with Deny"
		}
		paramKind, _, _ := unstructured.NestedStringMap(policy.Object, "spec", "paramKind")
		kind := schema.FromAPIVersionAndKind(paramKind["apiVersion"], paramKind["kind"])
		switch candidates := params[kind.GroupKind()]; {
		case paramKind == nil:
		case len(candidates) == 0:
			how += " to no parameter, since no " + kind.Kind + " is given"
		case len(candidates) == 1:
			spec["paramRef"], how = paramRefTo(candidates[0].Object, catalog()), how+" to "+describe(candidates[0].Object)
		default:
			return nil, nil, fmt.Errorf("%s: %s has no binding, and may take the parameter at %s or the one at %s; give a binding, or just one parameter",
				policy.At(""), describe(policy.Object), candidates[0].At(""), candidates[1].At(""))
		}
		binding := map[string]any{"apiVersion": policy.Object["apiVersion"], "kind": part.policyKind + "Binding", "metadata": map[string]any{"name": part.policy}, "spec": spec}
		for taken[identify(binding)] { // It must not replace the binding of another policy.
			meta(binding).SetName(meta(binding).GetName() + "-assumed")
		}
		bindings = append(bindings, policy.Part("", binding))
		assumptions = append(assumptions, fmt.Sprintf("%s: %s has no binding, so it is tested as if %s", policy.At(""), describe(policy.Object), how))
	}
	return bindings, assumptions, nil
}

func byKind(documents []manifest.Document) map[schema.GroupKind][]manifest.Document {
	groups := map[schema.GroupKind][]manifest.Document{}
	for _, document := range documents {
		kind := kindOf(document.Object).GroupKind()
		groups[kind] = append(groups[kind], document)
	}
	return groups
}

func paramRefTo(param map[string]any, catalog *admission.Catalog) map[string]any {
	paramRef, namespace := map[string]any{"name": meta(param).GetName(), "parameterNotFoundAction": "Deny"}, meta(param).GetNamespace()
	if kind, known := catalog.Kind(kindOf(param)); kind.Namespaced || !known && namespace != "" {
		paramRef["namespace"] = cmp.Or(namespace, "default")
	}
	return paramRef
}

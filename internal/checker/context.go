package checker

import (
	"context"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/clusterread"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

var (
	definitionKind = apiextensions.SchemeGroupVersion.WithKind("CustomResourceDefinition")

	registrationKinds = inGroup(apiversions.AdmissionGroup,
		"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding")
	// lintedKinds are those that the lint rules judge, and lintContextKinds all that they consult.
	lintedKinds      = slices.Concat(registrationKinds, inGroup("policy", "PodDisruptionBudget"))
	lintContextKinds = slices.Concat(lintedKinds,
		inGroup("", "Namespace", "Service"), inGroup("apps", "Deployment", "StatefulSet", "DaemonSet"),
		inGroup("autoscaling", "HorizontalPodAutoscaler"), inGroup(definitionKind.Group, definitionKind.Kind))
)

// inGroup returns kinds in no particular version.
func inGroup(group string, names ...string) (kinds []schema.GroupVersionKind) {
	for _, name := range names {
		kinds = append(kinds, schema.GroupVersionKind{Group: group, Kind: name})
	}
	return kinds
}

// lintContext reads what the lint rules consult when they judge some objects.
func (l *Live) lintContext(ctx context.Context, objects []map[string]any) []lint.Input {
	documents := l.listOptional(ctx, lintContextKinds, clusterread.Query{})
	inputs := asContext(documents)
	// Only its pods show the labels of a workload of another kind, such as an operator's.
	for _, namespace := range namespacesOfPods(objects) {
		pods := l.listOptional(ctx, inGroup("", "Pod"), clusterread.Query{Namespace: namespace, OnlyMetadata: true})
		inputs = append(inputs, asContext(pods, "spec", "status")...)
	}
	for _, kind := range needsOf(slices.Concat(objectsOf(documents), objects)).paramKinds {
		if slices.Contains(lintContextKinds, kind.GroupKind().WithVersion("")) {
			continue
		}
		var unread []string
		if kind.GroupKind().String() == "Secret" {
			unread = []string{"data", "type", "immutable"}
		}
		params := l.listOptional(ctx, []schema.GroupVersionKind{kind}, clusterread.Query{OnlyMetadata: unread != nil})
		inputs = append(inputs, asContext(params, unread...)...)
	}
	return inputs
}

// namespacesOfPods returns the namespaces of PodDisruptionBudgets and of webhooks' Services. If they are many, ""
// stands for all.
func namespacesOfPods(objects []map[string]any) (namespaces []string) {
	const many = 16
	for _, object := range objects {
		if kindOf(object).Kind == "PodDisruptionBudget" {
			namespaces = union(namespaces, []string{identify(object).namespace})
		}
		webhooks, _ := object["webhooks"].([]any)
		for _, webhook := range webhooks {
			fields, _ := webhook.(map[string]any)
			namespace, _, _ := unstructured.NestedString(fields, "clientConfig", "service", "namespace")
			namespaces = union(namespaces, []string{namespace})
		}
		if len(namespaces) > many {
			return []string{""}
		}
	}
	return slices.DeleteFunc(namespaces, func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 })
}

// admissionContext reads what the policies and the default plugins consult, and the definitions of custom kinds.
func (l *Live) admissionContext(ctx context.Context, wanted policyNeeds, requests Requests) []manifest.Document {
	kinds := inGroup("", "Namespace")
	if !requests.OnlyExisting {
		for _, kind := range admission.ConsultedKinds() {
			kinds = union(kinds, inGroup(kind.Group, kind.Kind))
		}
	}
	documents := l.listOptional(ctx, slices.Concat(kinds, wanted.paramKinds), clusterread.Query{})
	return append(documents, l.Definitions(ctx, slices.Concat(wanted.paramKinds, requests.Kinds))...)
}

// Definitions returns the CustomResourceDefinitions of those kinds that the cluster serves and are not built in.
func (l *Live) Definitions(ctx context.Context, kinds []schema.GroupVersionKind) []manifest.Document {
	var definitions []map[string]any
	builtin := admission.NewCatalog(nil)
	for _, kind := range union(nil, kinds) {
		resource, served := l.api.Find(kind)
		if !served || scheme.Scheme.Recognizes(kind) || kind.Group == definitionKind.Group {
			continue
		}
		if definition, _ := l.Get(ctx, definitionKind, "", resource.GroupResource().String()); definition != nil {
			definitions = append(definitions, definition)
		} else if _, known := builtin.Kind(kind); !known {
			definitions = append(definitions, bareDefinition(resource))
		}
	}
	return documentsOf(definitions)
}

// bareDefinition names a resource whose definition may not be read, or that an aggregated server has.
func bareDefinition(resource clusterread.Resource) map[string]any {
	scope := "Cluster"
	if resource.Namespaced {
		scope = "Namespaced"
	}
	return map[string]any{
		"apiVersion": definitionKind.GroupVersion().String(),
		"kind":       definitionKind.Kind,
		"metadata":   map[string]any{"name": resource.GroupResource().String()},
		"spec": map[string]any{
			"group": resource.Group,
			"names": map[string]any{"kind": resource.Kind, "plural": resource.Resource},
			"scope": scope,
			"versions": []any{map[string]any{"name": resource.Version, "served": true, "schema": map[string]any{
				"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true},
			}}},
		},
	}
}

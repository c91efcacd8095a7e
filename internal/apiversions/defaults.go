// Package apiversions knows what each version of the admissionregistration and policy kinds means: the defaults that a
// server applies, and how to convert an object to another version. It works on plain JSON objects, and skips any value
// that has an unexpected type.
//
// Kubernetes' own defaulting cannot serve here: it needs a whole typed object, and cannot be undone.
package apiversions

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
)

// The groups whose versions this package knows.
const (
	AdmissionGroup = "admissionregistration.k8s.io"
	PolicyGroup    = "policy"
)

type object = map[string]any

// visitor is shown each part of an object that has defaults, with those defaults. The part may be nil.
type visitor func(part, defaults object)

// Default fills in, in place, what a server would fill in. It leaves other kinds alone.
func Default(obj map[string]any) { visitDefaults(obj, fill) }

// StripDefaults removes, in place, what [Default] would put back.
func StripDefaults(obj map[string]any) { visitDefaults(obj, strip) }

// PinVersionDefaults fills in, in place, only the defaults that differ from version to version.
func PinVersionDefaults(obj map[string]any) { visitVersionDefaults(obj, fill) }

func visitDefaults(obj object, visit visitor) {
	group, _, kind := typeOf(obj)
	if group != AdmissionGroup {
		return
	}
	visitVersionDefaults(obj, visit)
	spec := child(obj, "spec")
	switch kind {
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		for _, webhook := range children(obj, "webhooks") {
			visit(webhook, object{"namespaceSelector": object{}, "objectSelector": object{}})
			visit(child(child(webhook, "clientConfig"), "service"), object{"port": int64(443)})
			visitRules(children(webhook, "rules"), visit)
			if kind == "MutatingWebhookConfiguration" {
				visit(webhook, object{"reinvocationPolicy": "Never"})
			}
		}
	case "ValidatingAdmissionPolicy", "MutatingAdmissionPolicy":
		visit(spec, object{"failurePolicy": "Fail"})
		visitMatch(child(spec, "matchConstraints"), visit)
	case "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding":
		visitMatch(child(spec, "matchResources"), visit)
	}
}

func visitVersionDefaults(obj object, visit visitor) {
	group, version, _ := typeOf(obj)
	if group != AdmissionGroup {
		return
	}
	defaults := object{"failurePolicy": "Fail", "matchPolicy": "Equivalent", "timeoutSeconds": int64(10)}
	if version == "v1beta1" {
		defaults = object{
			"failurePolicy": "Ignore", "matchPolicy": "Exact", "timeoutSeconds": int64(30),
			"sideEffects": "Unknown", "admissionReviewVersions": []any{"v1beta1"},
		}
	}
	for _, webhook := range children(obj, "webhooks") {
		visit(webhook, defaults)
	}
	if version == "v1alpha1" {
		visit(child(child(obj, "spec"), "paramRef"), object{"parameterNotFoundAction": "Deny"})
	}
}

func visitMatch(match object, visit visitor) {
	visit(match, object{"matchPolicy": "Equivalent", "namespaceSelector": object{}, "objectSelector": object{}})
	visitRules(children(match, "resourceRules"), visit)
	visitRules(children(match, "excludeResourceRules"), visit)
}

func visitRules(rules []object, visit visitor) {
	for _, rule := range rules {
		visit(rule, object{"scope": "*"})
	}
}

func fill(part, defaults object) {
	if part == nil {
		return
	}
	for key, value := range defaults {
		if list, ok := part[key].([]any); part[key] == nil || ok && len(list) == 0 {
			part[key] = runtime.DeepCopyJSONValue(value)
		}
	}
}

func strip(part, defaults object) {
	for key, value := range defaults {
		if reflect.DeepEqual(part[key], value) {
			delete(part, key)
		}
	}
}

func child(parent object, key string) object {
	value, _ := parent[key].(object)
	return value
}

// children keeps positions: an entry that is no object is nil.
func children(parent object, key string) []object {
	list, _ := parent[key].([]any)
	entries := make([]object, len(list))
	for i, entry := range list {
		entries[i], _ = entry.(object)
	}
	return entries
}

// Package apiversions knows what each version of the admissionregistration and policy kinds means: the defaults
// that a server applies, and how to say the same thing in another version. It works on plain JSON objects, and
// passes over any value that has an unexpected type.
package apiversions

import "k8s.io/apimachinery/pkg/runtime"

// The groups whose versions this package knows.
const (
	AdmissionGroup = "admissionregistration.k8s.io"
	PolicyGroup    = "policy"
)

type object = map[string]any

// Default fills in, in place, what a server would fill in. It leaves other kinds alone.
func Default(obj map[string]any) {
	group, _, kind := typeOf(obj)
	if group != AdmissionGroup {
		return
	}
	PinVersionDefaults(obj)
	spec := child(obj, "spec")
	switch kind {
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		for _, webhook := range children(obj, "webhooks") {
			fill(webhook, object{"namespaceSelector": object{}, "objectSelector": object{}})
			fill(child(child(webhook, "clientConfig"), "service"), object{"port": int64(443)})
			defaultRules(webhook, "rules")
			if kind == "MutatingWebhookConfiguration" {
				fill(webhook, object{"reinvocationPolicy": "Never"})
			}
		}
	case "ValidatingAdmissionPolicy", "MutatingAdmissionPolicy":
		fill(spec, object{"failurePolicy": "Fail"})
		defaultMatch(child(spec, "matchConstraints"))
	case "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding":
		defaultMatch(child(spec, "matchResources"))
	}
}

// PinVersionDefaults fills in, in place, only the defaults that differ from version to version.
func PinVersionDefaults(obj map[string]any) {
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
		fill(webhook, defaults)
	}
	if version == "v1alpha1" {
		fill(child(child(obj, "spec"), "paramRef"), object{"parameterNotFoundAction": "Deny"})
	}
}

func defaultMatch(match object) {
	fill(match, object{"matchPolicy": "Equivalent", "namespaceSelector": object{}, "objectSelector": object{}})
	defaultRules(match, "resourceRules")
	defaultRules(match, "excludeResourceRules")
}

func defaultRules(parent object, key string) {
	for _, rule := range children(parent, key) {
		fill(rule, object{"scope": "*"})
	}
}

func fill(target, defaults object) {
	if target == nil {
		return
	}
	for key, value := range defaults {
		if list, ok := target[key].([]any); target[key] == nil || ok && len(list) == 0 {
			target[key] = runtime.DeepCopyJSONValue(value)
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

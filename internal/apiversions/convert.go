package apiversions

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// emptySelectorLabel is how Kubernetes itself converts a PodDisruptionBudget's empty selector between API versions.
const emptySelectorLabel = "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match"

// Versions returns the group of an admissionregistration or policy kind, and every version that it has had, the most
// stable first. It returns no versions for any other kind.
func Versions(kind string) (group string, versions []string) {
	switch kind {
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		return AdmissionGroup, []string{"v1", "v1beta1"}
	case "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding":
		return AdmissionGroup, []string{"v1", "v1beta1", "v1alpha1"}
	case "PodDisruptionBudget", "Eviction":
		return PolicyGroup, []string{"v1", "v1beta1"}
	case "PodSecurityPolicy":
		return PolicyGroup, []string{"v1beta1"}
	}
	return "", nil
}

// Alternatives returns the other versions through which a kind can be served, the most stable first.
func Alternatives(group, version, kind string) []string {
	home, versions := Versions(kind)
	if group != home || kind == "Eviction" { // An Eviction is not stored, so it is not served through anything.
		return nil
	}
	return slices.DeleteFunc(versions, func(other string) bool { return other == version })
}

// Relabel moves an object to apiVersion, in place, and adds no defaults. That suits a partial object, and one that
// a server has returned.
func Relabel(obj map[string]any, apiVersion string) {
	group, from, _ := typeOf(obj)
	obj["apiVersion"] = apiVersion
	_, to, _ := typeOf(obj)
	spec := child(obj, "spec")
	selector := child(spec, "selector")
	if group != PolicyGroup || from == to || selector == nil {
		return
	}
	switch {
	case len(child(selector, "matchLabels")) == 0 && len(children(selector, "matchExpressions")) == 0:
		spec["selector"] = emptySelectorOf(from)
	case reflect.DeepEqual(selector, emptySelectorOf(to)):
		spec["selector"] = object{}
	}
}

// emptySelectorOf spells out what an empty selector matches: no pod in v1beta1, every pod in v1.
func emptySelectorOf(version string) object {
	operator := "DoesNotExist"
	if version == "v1beta1" {
		operator = "Exists"
	}
	return object{"matchExpressions": []any{object{"key": emptySelectorLabel, "operator": operator}}}
}

// CheckRelabelled returns an error for each value that an object's API version before [Relabel] allowed, and its new
// one does not.
func CheckRelabelled(obj map[string]any) error {
	group, version, _ := typeOf(obj)
	if group != AdmissionGroup || version != "v1" {
		return nil
	}
	var problems []error
	seen := map[string]bool{}
	for i, webhook := range children(obj, "webhooks") {
		if effects := webhook["sideEffects"]; effects == "Unknown" || effects == "Some" {
			problems = append(problems, fmt.Errorf("webhooks[%d].sideEffects: v1 does not allow %s (Unknown is v1beta1's default); "+
				"make the webhook safe for dry runs, then set None or NoneOnDryRun", i, effects))
		}
		if name, ok := webhook["name"].(string); ok {
			if seen[name] {
				problems = append(problems, fmt.Errorf("webhooks[%d].name: v1 allows no second webhook named %q; rename one", i, name))
			}
			seen[name] = true
		}
	}
	return errors.Join(problems...)
}

func typeOf(obj object) (group, version, kind string) {
	apiVersion, _ := obj["apiVersion"].(string)
	kind, _ = obj["kind"].(string)
	group, version, _ = strings.Cut(apiVersion, "/")
	return group, version, kind
}

package eval

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// identity is what makes two documents the same object.
type identity struct {
	schema.GroupKind
	namespace, name string
}

func identify(document manifest.Document) identity {
	object := unstructured.Unstructured{Object: document.Object}
	return identity{object.GroupVersionKind().GroupKind(), cmp.Or(object.GetNamespace(), "default"), object.GetName()}
}

func isRegistration(document manifest.Document) bool {
	return identify(document).Group == registration.GroupName
}

func (j Job) readPolicies() ([]manifest.Document, error) {
	documents, err := manifest.Read(j.Policies, j.Stdin)
	if err == nil && !slices.ContainsFunc(documents, isRegistration) {
		err = fmt.Errorf("%s: found no admission policy or webhook configuration", strings.Join(j.Policies, ", "))
	}
	return documents, err
}

// checkPolicies fails on what a server would refuse, since verdicts by such a policy mean nothing. Its remarks are
// on what takes no effect.
func checkPolicies(documents []manifest.Document) (remarks []string, err error) {
	documents, remarks = latest(documents)
	var refused []error
	for _, document := range documents {
		id := identify(document)
		if !isRegistration(document) {
			if strings.Contains(id.Kind, "AdmissionPolicy") || strings.HasSuffix(id.Kind, "WebhookConfiguration") {
				remarks = append(remarks, fmt.Sprintf("%s: %s %q is not of the group %s, so it takes no effect", at(document, "apiVersion"), id.Kind, id.name, registration.GroupName))
			}
			continue
		}
		for _, finding := range lint.Object(document.Object, nil) {
			if finding.Severity != lint.Error {
				continue
			}
			text := fmt.Sprintf("%s: %s %q: %s: %s", at(document, finding.Path), id.Kind, id.name, finding.Path, finding.Message)
			// Older manifests, Kubernetes' own examples among them, lack this field. It matters only with no parameter.
			if _, given, _ := unstructured.NestedFieldNoCopy(document.Object, "spec", "paramRef", "parameterNotFoundAction"); !given && strings.HasSuffix(finding.Path, ".parameterNotFoundAction") {
				remarks = append(remarks, text)
			} else {
				refused = append(refused, errors.New(text))
			}
		}
	}
	return append(remarks, unpaired(documents)...), errors.Join(refused...)
}

// latest keeps the last document with each name, and remarks on each different one that it replaces.
func latest(documents []manifest.Document) (kept []manifest.Document, remarks []string) {
	position := map[identity]int{}
	for _, document := range documents {
		id := identify(document)
		i, seen := position[id]
		if !seen {
			position[id], kept = len(kept), append(kept, document)
			continue
		}
		if !reflect.DeepEqual(kept[i].Object, document.Object) {
			remarks = append(remarks, fmt.Sprintf("%s: %s %q replaces the one at %s", at(document, ""), id.Kind, id.name, at(kept[i], "")))
		}
		kept[i] = document
	}
	return kept, remarks
}

// unpaired remarks on policies with no binding, and bindings with no policy.
func unpaired(documents []manifest.Document) (remarks []string) {
	type side struct {
		kind, policy string
		binding      bool
	}
	sideOf := func(document manifest.Document) side {
		id := identify(document)
		kind, binding := strings.CutSuffix(id.Kind, "Binding")
		if binding {
			id.name, _, _ = unstructured.NestedString(document.Object, "spec", "policyName")
		}
		return side{kind, id.name, binding}
	}
	given := map[side]bool{}
	for _, document := range documents {
		given[sideOf(document)] = true
	}
	for _, document := range documents {
		s := sideOf(document)
		if !isRegistration(document) || !strings.HasSuffix(s.kind, "AdmissionPolicy") || given[side{s.kind, s.policy, !s.binding}] {
			continue
		}
		if s.binding {
			remarks = append(remarks, fmt.Sprintf("%s: the binding's policy %q was not given, so it takes no effect", at(document, "spec.policyName"), s.policy))
		} else {
			remarks = append(remarks, fmt.Sprintf("%s: %s %q has no binding, so it takes no effect", at(document, ""), s.kind, s.policy))
		}
	}
	return remarks
}

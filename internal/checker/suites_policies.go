package checker

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/testcase"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// policyIndex is what expectations need to know of the policies, bindings and webhook configurations.
type policyIndex struct {
	// names maps each name that a case may use to those in results: its own, or if it is a logical name, the chosen one.
	names map[usedName][]string
	// audits holds the policy and the name of each binding that has the action Audit.
	audits map[[2]string]bool
}

type usedName struct {
	ofBinding bool
	name      string
}

func indexPolicies(documents []manifest.Document) policyIndex {
	index := policyIndex{map[usedName][]string{}, map[[2]string]bool{}}
	for _, document := range documents {
		if !isRegistration(document.Object) {
			continue
		}
		part, name := policyPartOf(document.Object), knownName(document.Object)
		for _, used := range []usedName{{part.binding, name}, {part.binding, logicalName(document)}} {
			index.names[used] = append(index.names[used], name)
		}
		if actions, _, _ := unstructured.NestedStringSlice(document.Object, "spec", "validationActions"); slices.Contains(actions, "Audit") {
			index.audits[[2]string{part.policy, name}] = true
		}
	}
	return index
}

func (p policyIndex) has(binding bool, name string) bool {
	return p.names[usedName{binding, name}] != nil
}

// fit reports whether a policy and a binding are those that an expectation names, if it names any.
func (p policyIndex) fit(expect testcase.Expectation, policy, binding string) bool {
	is := func(wanted usedName, name string) bool {
		return wanted.name == "" || wanted.name == name || slices.Contains(p.names[wanted], name)
	}
	return is(usedName{false, expect.Policy}, policy) && is(usedName{true, expect.Binding}, binding)
}

// relevant keeps the evaluations that bear on a failure: those that the case names, and those that gave a reason or an
// error. If there are none, it keeps all, to show why none of them applied.
func (p policyIndex) relevant(expect testcase.Expectation, result admission.Result) []explain.Evaluation {
	kept := slices.DeleteFunc(slices.Clone(result.Evaluations), func(e explain.Evaluation) bool {
		named := expect.Policy+expect.Binding != "" && p.fit(expect, e.Policy, e.Binding) ||
			expect.Webhooks != nil && e.Webhook != "" || expect.Object != nil && e.Kind == "MutatingAdmissionPolicy"
		gaveReason := slices.ContainsFunc(result.Reasons, func(r admission.Reason) bool { return r.Policy == e.Policy && r.Binding == e.Binding })
		return !named && !gaveReason && !hasFailedStep(e)
	})
	if len(kept) == 0 {
		return result.Evaluations
	}
	return kept
}

package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/explainer"
)

// recorder returns nil if the request asks for no explanation.
func (e *Engine) recorder(x *exchange) *explainer.Recorder {
	if x.request.Explain == explain.None || x.Reversed {
		return nil
	}
	return &explainer.Recorder{Level: x.request.Explain, Namespaces: e.namespaces, Watch: x.Watch, SecretObject: x.is(schema.GroupKind{Kind: "Secret"})}
}

// evaluations returns what the plugins recorded. A full explanation also has the bindings that the request never
// reached.
func (e *Engine) evaluations(x *exchange, validated bool) []explain.Evaluation {
	if x.Recorder == nil {
		return nil
	}
	all := x.Recorder.Evaluations
	if x.Recorder.Full() {
		reached := map[[3]string]bool{}
		for _, each := range all {
			reached[[3]string{each.Kind, each.Policy, each.Binding}] = true
		}
		for _, each := range e.roster {
			if !reached[[3]string{each.Kind, each.Policy, each.Binding}] {
				each.Skipped = cmp.Or(each.Skipped, &explain.Skip{Why: x.whyUnreached(each.Kind, validated)})
				all = append(all, each)
			}
		}
	}
	// Sorting by kind gives the order of the phases: mutating before validating, and policies before webhooks.
	slices.SortStableFunc(all, func(a, b explain.Evaluation) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Binding, b.Binding))
	})
	return all
}

func (x *exchange) whyUnreached(policyKind string, validated bool) string {
	switch {
	case x.operation == Delete && strings.HasPrefix(policyKind, "Mutating"):
		return "a mutating policy sees no DELETE"
	case !validated:
		return "the request is denied before this policy runs"
	}
	return fmt.Sprintf("requests for %s are exempt from every policy", x.resource.GroupVersionResource().GroupResource())
}

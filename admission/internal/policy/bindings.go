package policy

import (
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

// family is what differs between validating and mutating policies when they are loaded.
type family[P, B, E any] struct {
	kind    string
	policy  func(*P) generic.PolicyAccessor
	binding func(*B) generic.BindingAccessor
	// check refuses a binding that would do nothing.
	check   func(*B) error
	compile func(*P) (E, error)
}

// bound is a policy with one of its bindings.
type bound[P, B, E any] struct {
	policy    *P
	binding   *B
	evaluator E
	terms
}

// terms are the parts of a bound policy that both families have.
type terms struct {
	kind, policyName, bindingName string
	constraints, resources        *registration.MatchResources
	params                        *params
	// unsure says why the binding may be for another policy, and blind why the policy cannot be evaluated at all.
	unsure, blind []string
}

// load compiles the policies, and pairs each with its bindings.
func (f family[P, B, E]) load(s *store.Store) []bound[P, B, E] {
	policies := store.Registrations[P](s, f.kind)
	evaluators, errs := f.compileAll(policies)
	byPolicy := f.bindings(s)
	var all []bound[P, B, E]
	for i, p := range policies {
		if s.Reject(p.Index, errs[i]); errs[i] != nil {
			continue
		}
		candidates := slices.Concat(byPolicy[p.Name], byPolicy[""])
		if p.Name == "" {
			candidates = byPolicy[""] // A name that is written out cannot be that of a policy whose name is generated.
		}
		for _, b := range candidates {
			all = append(all, bound[P, B, E]{p.Object, b.Object, evaluators[i], f.terms(s, p, b)})
		}
	}
	return all
}

func (f family[P, B, E]) compileAll(policies []store.Registered[P]) ([]E, []error) {
	evaluators, errs := make([]E, len(policies)), make([]error, len(policies))
	var compilers errgroup.Group
	compilers.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range policies {
		if p.Gaps.At("spec") != nil {
			continue
		}
		if constraints := f.policy(p.Object).GetMatchConstraints(); constraints == nil || len(constraints.ResourceRules) == 0 {
			errs[i] = required("spec.matchConstraints.resourceRules")
			continue
		}
		compilers.Go(func() error {
			evaluators[i], errs[i] = f.compile(p.Object)
			return nil
		})
	}
	_ = compilers.Wait() // Each leaves its error in errs.
	return evaluators, errs
}

// bindings returns the bindings by the name of their policy, which is empty if it is unknown.
func (f family[P, B, E]) bindings(s *store.Store) map[string][]store.Registered[B] {
	byPolicy := map[string][]store.Registered[B]{}
	for _, b := range store.Registrations[B](s, f.kind+"Binding") {
		name := f.binding(b.Object).GetPolicyName().Name
		var err error
		if name == "" && b.Gaps.At("spec", "policyName") == nil {
			err = required("spec.policyName")
		} else if b.Gaps.At("spec") == nil && f.check != nil {
			err = f.check(b.Object)
		}
		if s.Reject(b.Index, err); err == nil {
			byPolicy[name] = append(byPolicy[name], b)
		}
	}
	return byPolicy
}

func required(path string) error {
	return &kinds.FieldError{Path: path, Err: fmt.Errorf("%s is required", path)}
}

func (f family[P, B, E]) terms(s *store.Store, p store.Registered[P], b store.Registered[B]) terms {
	policy, binding := f.policy(p.Object), f.binding(b.Object)
	t := terms{kind: f.kind, policyName: p.Name, bindingName: b.Name, constraints: policy.GetMatchConstraints(), resources: binding.GetMatchResources()}
	if gap := p.Gaps.At("spec"); gap != nil {
		t.blind = append(t.blind, "part of the policy "+gap.AnyWhy())
	}
	if p.Gaps.At("spec", "matchConstraints") != nil {
		t.constraints = &registration.MatchResources{NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}}
	}
	for _, field := range []string{"policyName", "matchResources", "paramRef", "validationActions"} {
		gap := b.Gaps.At("spec", field)
		if gap == nil {
			continue
		}
		doubt := "the binding's " + field + " " + gap.AnyWhy()
		switch field {
		case "matchResources":
			t.resources = nil
			fallthrough
		case "policyName":
			t.unsure = append(t.unsure, doubt)
		default:
			t.blind = append(t.blind, doubt)
		}
	}
	if len(t.blind) == 0 && policy.GetParamKind() != nil {
		t.params, t.blind = loadParams(s, policy.GetParamKind(), binding.GetParamRef())
	}
	return t
}

// widened returns the terms as they hold for one request: with what is unknown of it among their doubts.
func (t terms) widened(run *trace.Trace, a admission.Attributes) terms {
	t.unsure = slices.Concat(t.unsure, run.Watch(func() {
		t.constraints, t.resources = run.Widen(t.constraints, a), run.Widen(t.resources, a)
	}))
	return t
}

// finding returns a finding that names the policy and the binding.
func (t terms) finding(verdict trace.Verdict, message string) trace.Finding {
	return trace.Finding{Verdict: verdict, Policy: t.policyName, Binding: t.bindingName, Message: message}
}

func (t terms) subject() string {
	return fmt.Sprintf("%s '%s' with binding '%s'", t.kind, t.policyName, t.bindingName)
}

func (t terms) undecided(doubts ...[]string) trace.Finding {
	return t.finding(trace.Unknown, trace.Explain(t.subject(), slices.Concat(doubts...)))
}

// doubtUndefined records that the policy might match an object whose kind nothing defines.
func (t terms) doubtUndefined(run *trace.Trace) {
	rules := t.constraints.ResourceRules
	if len(rules) == 0 || slices.ContainsFunc(rules, func(r registration.NamedRuleWithOperations) bool { return run.MayMatchUndefined(r.RuleWithOperations) }) {
		run.Add(t.undecided([]string{run.UndefinedDoubt()}))
	}
}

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

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

// policyType is what differs between validating and mutating policies when they are loaded.
type policyType[P, B, E any] struct {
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
	pairing
}

// pairing is a policy with one binding, reduced to the fields that validating and mutating policies share.
type pairing struct {
	kind, policyName, bindingName string
	constraints, resources        *registration.MatchResources
	params                        *params
	// whyMatchUnknown says why it is unknown whether the binding matches, and whyPolicyUnknown why the policy cannot be
	// evaluated at all. Both are empty if everything is known.
	whyMatchUnknown, whyPolicyUnknown []string
}

// load compiles the policies, and pairs each with its bindings.
func (f policyType[P, B, E]) load(c *cluster.Cluster) []bound[P, B, E] {
	policies := cluster.Registrations[P](c, f.kind)
	evaluators, errs := f.compileAll(policies)
	byPolicy := f.bindings(c)
	var all []bound[P, B, E]
	for i, p := range policies {
		if c.Reject(p.Index, errs[i]); errs[i] != nil {
			continue
		}
		candidates := slices.Concat(byPolicy[p.Name], byPolicy[""])
		if p.Name == "" {
			candidates = byPolicy[""] // A name that is written out cannot be that of a policy whose name is generated.
		}
		for _, b := range candidates {
			all = append(all, bound[P, B, E]{p.V1, b.V1, evaluators[i], f.pairing(c, p, b)})
		}
	}
	return all
}

func (f policyType[P, B, E]) compileAll(policies []cluster.Registered[P]) ([]E, []error) {
	evaluators, errs := make([]E, len(policies)), make([]error, len(policies))
	var compilers errgroup.Group
	compilers.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range policies {
		if p.Unknowns.At("spec") != nil {
			continue
		}
		if constraints := f.policy(p.V1).GetMatchConstraints(); constraints == nil || len(constraints.ResourceRules) == 0 {
			errs[i] = required("spec.matchConstraints.resourceRules")
			continue
		}
		compilers.Go(func() error {
			evaluators[i], errs[i] = f.compile(p.V1)
			return nil
		})
	}
	_ = compilers.Wait() // Each leaves its error in errs.
	return evaluators, errs
}

// bindings returns the bindings by the name of their policy, which is empty if it is unknown.
func (f policyType[P, B, E]) bindings(c *cluster.Cluster) map[string][]cluster.Registered[B] {
	byPolicy := map[string][]cluster.Registered[B]{}
	for _, b := range cluster.Registrations[B](c, f.kind+"Binding") {
		name := f.binding(b.V1).GetPolicyName().Name
		var err error
		if name == "" && b.Unknowns.At("spec", "policyName") == nil {
			err = required("spec.policyName")
		} else if b.Unknowns.At("spec") == nil && f.check != nil {
			err = f.check(b.V1)
		}
		if c.Reject(b.Index, err); err == nil {
			byPolicy[name] = append(byPolicy[name], b)
		}
	}
	return byPolicy
}

func required(path string) error {
	return strictdecode.Errorf(path, "%s is required", path)
}

func (f policyType[P, B, E]) pairing(c *cluster.Cluster, p cluster.Registered[P], b cluster.Registered[B]) pairing {
	policy, binding := f.policy(p.V1), f.binding(b.V1)
	t := pairing{kind: f.kind, policyName: p.Name, bindingName: b.Name, constraints: policy.GetMatchConstraints(), resources: binding.GetMatchResources()}
	if part := p.Unknowns.At("spec"); part != nil {
		t.whyPolicyUnknown = append(t.whyPolicyUnknown, "part of the policy "+part.AnyWhy())
	}
	if p.Unknowns.At("spec", "matchConstraints") != nil {
		t.constraints = &registration.MatchResources{NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}}
	}
	for _, field := range []string{"policyName", "matchResources", "paramRef", "validationActions"} {
		part := b.Unknowns.At("spec", field)
		if part == nil {
			continue
		}
		reason := "the binding's " + field + " " + part.AnyWhy()
		switch field {
		case "matchResources":
			t.resources = nil
			fallthrough
		case "policyName":
			t.whyMatchUnknown = append(t.whyMatchUnknown, reason)
		default:
			t.whyPolicyUnknown = append(t.whyPolicyUnknown, reason)
		}
	}
	if len(t.whyPolicyUnknown) == 0 && policy.GetParamKind() != nil {
		t.params, t.whyPolicyUnknown = loadParams(c, policy.GetParamKind(), binding.GetParamRef())
	}
	return t
}

// widened returns the pairing for one request. Selectors and rules that depend on unknown parts of the request are
// dropped, and the reasons are added to whyMatchUnknown.
func (t pairing) widened(run *trace.Trace, a admission.Attributes) pairing {
	t.whyMatchUnknown = slices.Concat(t.whyMatchUnknown, run.Watch(func() {
		t.constraints, t.resources = run.Widen(t.constraints, a), run.Widen(t.resources, a)
	}))
	return t
}

// finding returns a finding that names the policy and the binding.
func (t pairing) finding(verdict trace.Verdict, message string) trace.Finding {
	return trace.Finding{Verdict: verdict, Policy: t.policyName, Binding: t.bindingName, Message: message}
}

func (t pairing) subject() string {
	return fmt.Sprintf("%s '%s' with binding '%s'", t.kind, t.policyName, t.bindingName)
}

func (t pairing) undecided(whyUnknown ...[]string) trace.Finding {
	return t.finding(trace.Unknown, trace.Explain(t.subject(), slices.Concat(whyUnknown...)))
}

// ignored returns the finding for an expression that failed under failurePolicy Ignore.
func (t pairing) ignored(failure string) trace.Finding {
	finding := t.finding(trace.Allow, trace.Ignored(t.subject(), failure))
	finding.Failed = true
	return finding
}

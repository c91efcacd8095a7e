package search

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celflow"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
)

// Policy is a policy with one of its bindings.
type Policy struct {
	*store.Entry
	Spec *policyspec.Policy
	// Binding is made up, with Deny, if Assumed is set.
	Binding     *store.Entry
	BindingSpec *policyspec.Binding
	Assumed     bool
	Scope       Scope
	// Params are the given parameters that the binding may take.
	Params []*store.Entry

	cluster  *Cluster
	analysis *celflow.Analysis
}

// Denies reports whether the binding can deny a request.
func (p *Policy) Denies() bool {
	return p.Mutates() || slices.Contains(p.BindingSpec.ValidationActions, admissionv1.Deny)
}

// Mutates reports whether it is a mutating policy.
func (p *Policy) Mutates() bool { return p.Kind == policyspec.Mutating }

// Known reports whether the policy and the binding are known in full.
func (p *Policy) Known() bool {
	return cmp.Or(p.Unknowns.At("spec"), p.Binding.Unknowns.At("spec")) == nil && !p.Patch && !p.Binding.Patch && p.Name != ""
}

// MayMatch reports whether the policy's rules may match a request, in any version of its kind.
func (p *Policy) MayMatch(r Request) bool {
	return !p.Known() || slices.ContainsFunc(p.cluster.Catalog.Versions(r.Kind.GroupKind()), func(version *kinds.Kind) bool {
		return p.Scope.Covers(Endpoint{version, r.Subresource, r.Operation}, r.Name())
	})
}

// Analysis says what the expressions read.
func (p *Policy) Analysis() *celflow.Analysis {
	if p.analysis == nil {
		var params []map[string]any
		for _, param := range p.Params {
			// A Secret's values must not end up in a request that is shown.
			if param.GroupKind() != (schema.GroupKind{Kind: "Secret"}) {
				params = append(params, param.Object)
			}
		}
		p.analysis = celflow.Analyze(p.cluster.Expressions(p.Entry, p.Spec), params)
	}
	return p.analysis
}

func decode(e *store.Entry) runtime.Object {
	decoded, _ := kinds.DecodeBuiltin(e.GroupVersionKind, e.Object)
	return decoded
}

// Policies returns every policy of the cluster, once for each of its bindings.
func (c *Cluster) Policies() (all []*Policy) {
	for _, kind := range []string{policyspec.Mutating, policyspec.Validating} {
		for _, e := range c.OfKind(schema.GroupKind{Group: admissionv1.GroupName, Kind: kind}) {
			all = append(all, c.Bound(e)...)
		}
	}
	return all
}

// Bound returns a policy with each of its bindings, those that deny first, or with an assumed one if it has none.
func (c *Cluster) Bound(policy *store.Entry) []*Policy {
	if bound, done := c.bound[policy]; done {
		return bound
	}
	var denying, others []*Policy
	if decoded := decode(policy); decoded != nil {
		spec, bindings := policyspec.Of(decoded), c.bindingsOf(policy)
		assumed := len(bindings) == 0
		if assumed {
			bindings = []*store.Entry{c.assumeBinding(policy, spec)}
		}
		for _, binding := range bindings {
			p := c.pair(policy, spec, binding)
			if p.Assumed = assumed; p.Denies() {
				denying = append(denying, p)
			} else {
				others = append(others, p)
			}
		}
	}
	c.bound[policy] = append(denying, others...)
	return c.bound[policy]
}

// Variant returns the policy with other objects in place of its own and its binding's. Nil keeps one as it is.
func (p *Policy) Variant(policy, binding map[string]any) *Policy {
	entry, spec, bindingEntry := p.Entry, p.Spec, p.Binding
	if policy != nil {
		entry = store.NewEntry(p.Index, policy)
		spec = policyspec.Of(decode(entry))
	}
	if binding != nil {
		bindingEntry = store.NewEntry(p.Binding.Index, binding)
	}
	return p.cluster.pair(entry, spec, bindingEntry)
}

// Pair returns a policy with a binding, neither of which is among the cluster's objects.
func (c *Cluster) Pair(policy, binding map[string]any) *Policy {
	entry := store.NewEntry(-1, policy)
	return c.pair(entry, policyspec.Of(decode(entry)), store.NewEntry(-1, binding))
}

func (c *Cluster) pair(policy *store.Entry, spec *policyspec.Policy, binding *store.Entry) *Policy {
	p := &Policy{Entry: policy, Spec: spec, Binding: binding, BindingSpec: policyspec.BindingOf(decode(binding)), cluster: c}
	p.Scope = NewScope(spec.MatchConstraints, p.BindingSpec.MatchResources)
	if ref := p.BindingSpec.ParamRef; ref != nil && spec.ParamKind != nil {
		p.Params = slices.DeleteFunc(slices.Clone(c.OfKind(spec.Params().GroupKind())), func(e *store.Entry) bool { return !refersTo(ref, e) })
	}
	return p
}

func refersTo(ref *admissionv1.ParamRef, param *store.Entry) bool {
	if ref.Namespace != "" && ref.Namespace != cmp.Or(param.Namespace, metav1.NamespaceDefault) || param.Patch {
		return false
	}
	if ref.Name != "" {
		return ref.Name == param.Name
	}
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	return err == nil && selector.Matches(labelsOf(param.Object))
}

func labelsOf(object map[string]any) labels.Set {
	return (&unstructured.Unstructured{Object: object}).GetLabels()
}

// bindingsOf includes the bindings whose policy is not known yet.
func (c *Cluster) bindingsOf(policy *store.Entry) []*store.Entry {
	if c.bindings == nil {
		c.bindings = map[[2]string][]*store.Entry{}
		for _, kind := range []string{policyspec.Mutating, policyspec.Validating} {
			for _, e := range c.OfKind(schema.GroupKind{Group: admissionv1.GroupName, Kind: kind + "Binding"}) {
				name, _, _ := unstructured.NestedString(e.Object, "spec", "policyName")
				if key := [2]string{kind, name}; decode(e) != nil && (name != "" || e.Unknowns.At("spec", "policyName") != nil) {
					c.bindings[key] = append(c.bindings[key], e)
				}
			}
		}
	}
	return slices.Concat(c.bindings[[2]string{policy.Kind, policy.Name}], c.bindings[[2]string{policy.Kind, ""}])
}

// assumeBinding binds a policy with Deny, to the first object of its parameters' kind.
func (c *Cluster) assumeBinding(policy *store.Entry, spec *policyspec.Policy) *store.Entry {
	bindingSpec := map[string]any{"policyName": policy.Name}
	if policy.Kind == policyspec.Validating {
		bindingSpec["validationActions"] = []any{string(admissionv1.Deny)}
	}
	if params := c.OfKind(spec.Params().GroupKind()); spec.ParamKind != nil && len(params) > 0 {
		ref := map[string]any{"name": params[0].Name, "parameterNotFoundAction": string(admissionv1.DenyAction)}
		if kind := c.Catalog.Lookup(spec.Params()); kind != nil && kind.Namespaced || kind == nil && params[0].Namespace != "" {
			ref["namespace"] = cmp.Or(params[0].Namespace, metav1.NamespaceDefault)
		}
		bindingSpec["paramRef"] = ref
	}
	return store.NewEntry(policy.Index, map[string]any{
		"apiVersion": policy.GroupVersion().String(), "kind": policy.Kind + "Binding",
		"metadata": map[string]any{"name": policy.Name}, "spec": bindingSpec,
	})
}

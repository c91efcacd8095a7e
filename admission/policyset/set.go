package policyset

import (
	"cmp"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/scope"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/memo"
)

// The kinds that own guards. The kind of a binding has "Binding" after its policy's.
const (
	Mutating           = policyspec.Mutating
	Validating         = policyspec.Validating
	MutatingWebhooks   = "MutatingWebhookConfiguration"
	ValidatingWebhooks = "ValidatingWebhookConfiguration"
)

type (
	// Entry is an object as it was given.
	Entry = store.Entry
	// Identity tells an object from every other in a cluster.
	Identity = store.Identity
)

// Set is some objects, and the guards among them. No caller may change a slice that it returns.
type Set struct {
	*store.Store
	model func() *model
}

// model is the part of a set that is worked out on first use.
type model struct {
	policies []*Policy
	bindings []*Binding
	guards   []*Guard
	byEntry  map[*Entry][]*Guard
	faults   map[*Entry]error
	// consulted has the kinds whose objects decide what the guards are.
	consulted map[schema.GroupKind]bool
	// byEndpoint fills as endpoints are asked about.
	byEndpoint memo.Map[endpointKey, []*Guard]
}

type endpointKey struct {
	schema.GroupResource
	subresource, operation string
}

// Of returns the set of some plain objects. Of two with one identity, the later counts.
func Of(objects []map[string]any) *Set {
	return New(store.New(store.Entries(objects)))
}

// New returns the set of a store's objects.
func New(objects *store.Store) *Set {
	s := &Set{Store: objects}
	s.model = sync.OnceValue(s.build)
	return s
}

// With returns a set that also has some entries, in place of any with their identities. It shares this one's guards if
// the entries cannot change them.
func (s *Set) With(entries []*Entry) *Set {
	next := &Set{Store: s.Store.With(entries)}
	next.model = sync.OnceValue(func() *model {
		if m := s.model(); !slices.ContainsFunc(entries, func(e *Entry) bool { return m.consulted[e.GroupKind()] }) {
			return m
		}
		return next.build()
	})
	return next
}

// Policies returns the mutating policies and then the validating ones, each in the order of their names.
func (s *Set) Policies() []*Policy { return s.model().policies }

// Bindings returns every binding that was given, also one whose policy was not.
func (s *Set) Bindings() []*Binding { return s.model().bindings }

// Guards returns the guards in the order in which the engine runs them: by phase, policy and binding.
func (s *Set) Guards() []*Guard { return s.model().guards }

// GuardsOf returns the guards of a policy, a binding, a parameter or a webhook configuration, those that deny first.
func (s *Set) GuardsOf(e *Entry) []*Guard { return s.model().byEntry[e] }

// Fault returns why a server would not hold a policy, a binding or a webhook configuration as it is written, or nil.
// It does not compile expressions.
func (s *Set) Fault(e *Entry) error { return s.model().faults[e] }

// At returns the guards that may have a say in a request to an endpoint, in the order of [Set.Guards].
func (s *Set) At(e scope.Endpoint) []*Guard {
	m, at := s.model(), endpointKey{e.Kind.GroupVersionResource().GroupResource(), e.Subresource, string(e.Operation)}
	return m.byEndpoint.Get(at, func() []*Guard {
		return slices.Clip(slices.DeleteFunc(slices.Clone(m.guards), func(g *Guard) bool { return !g.MayApply(e) }))
	})
}

// Concerns reports whether a guard may have a say in some request for a resource.
func (s *Set) Concerns(resource schema.GroupResource) bool {
	versions := s.Catalog.VersionsOf(resource)
	if len(versions) == 0 {
		return slices.ContainsFunc(s.Guards(), func(g *Guard) bool { return g.mayName(resource) })
	}
	return slices.ContainsFunc(scope.EndpointsOf(versions[0]), func(e scope.Endpoint) bool { return len(s.At(e)) > 0 })
}

func (s *Set) build() *model {
	m := &model{byEntry: map[*Entry][]*Guard{}, faults: map[*Entry]error{}, consulted: map[schema.GroupKind]bool{kinds.DefinitionKind: true}}
	s.addPolicies(m, Mutating)
	s.addWebhooks(m, MutatingWebhooks)
	s.addPolicies(m, Validating)
	s.addWebhooks(m, ValidatingWebhooks)
	for _, denying := range []bool{true, false} {
		for _, g := range m.guards {
			if g.Denies() != denying {
				continue
			}
			for _, e := range append([]*Entry{g.Entry, g.Binding}, g.Params...) {
				if e != nil {
					m.byEntry[e] = append(slices.Clip(m.byEntry[e]), g)
				}
			}
		}
	}
	m.policies, m.bindings, m.guards = slices.Clip(m.policies), slices.Clip(m.bindings), slices.Clip(m.guards)
	return m
}

// sorted returns the objects of a kind in admissionregistration.k8s.io, in the order of their names.
func (s *Set) sorted(m *model, kind string) []*Entry {
	groupKind := schema.GroupKind{Group: admissionv1.GroupName, Kind: kind}
	m.consulted[groupKind] = true
	return slices.SortedStableFunc(slices.Values(s.OfKind(groupKind)), func(a, b *Entry) int { return cmp.Compare(a.Name, b.Name) })
}

func (s *Set) addPolicies(m *model, kind string) {
	// The bindings whose policy is not known yet are under "".
	byPolicy := map[string][]*Binding{}
	for _, e := range s.sorted(m, kind+"Binding") {
		binding := newBinding(e)
		m.faults[e] = binding.fault
		if binding.Spec == nil {
			continue
		}
		m.bindings = append(m.bindings, binding)
		if name := binding.Spec.PolicyName; name != "" || e.Unknowns.At("spec", "policyName") != nil {
			byPolicy[name] = append(byPolicy[name], binding)
		}
	}
	for _, e := range s.sorted(m, kind) {
		policy := newPolicy(e)
		m.faults[e] = policy.fault
		if policy.Spec == nil {
			continue
		}
		// A name that is written out cannot be that of a policy whose name is generated.
		if policy.Bindings = byPolicy[""]; e.Name != "" {
			policy.Bindings = slices.Concat(byPolicy[e.Name], byPolicy[""])
		}
		m.policies, m.consulted[policy.Spec.Params().GroupKind()] = append(m.policies, policy), true
		for _, binding := range policy.Bindings {
			m.guards = append(m.guards, s.pair(policy, binding))
		}
		if len(policy.Bindings) == 0 {
			m.guards = append(m.guards, s.pair(policy, s.assumeBinding(policy)))
		}
	}
}

func (s *Set) addWebhooks(m *model, kind string) {
	for _, e := range s.sorted(m, kind) {
		guards, fault := s.webhookGuards(e)
		m.guards, m.faults[e] = append(m.guards, guards...), fault
	}
}

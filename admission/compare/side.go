package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/search"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
)

const (
	registrationGroup = admissionv1.GroupName
	mutatingWebhooks  = "MutatingWebhookConfiguration"
)

var (
	everything = []rule{{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{wildcard},
		Rule:       admissionv1.Rule{APIGroups: []string{wildcard}, APIVersions: []string{wildcard}, Resources: []string{"*/*"}},
	}}}
	denyAll = []admissionv1.Validation{{Expression: "false"}}
	deny    = []admissionv1.ValidationAction{admissionv1.Deny}
)

// side is the old objects or the new ones.
type side struct {
	*search.Cluster
	name    string
	options Options
	guards  []*guard
	// members holds each guard's kind, its name, and the name of its binding or webhook.
	members map[[3]string]bool
	// standalones caches the results of guard.standalone, so that each is compiled once.
	standalones map[string]*search.Policy
}

func newSide(name string, objects []map[string]any, options Options) *side {
	return &side{
		Cluster: search.NewCluster(store.New(store.Entries(objects))), name: name, options: options,
		members: map[[3]string]bool{}, standalones: map[string]*search.Policy{},
	}
}

func registration(kind string) schema.GroupKind {
	return schema.GroupKind{Group: registrationGroup, Kind: kind}
}

func (s *side) findGuards(opposite *side) {
	for _, p := range s.Policies() {
		boundThere := slices.ContainsFunc(opposite.Named(p.GroupKind(), p.Name), func(e *store.Entry) bool {
			return slices.ContainsFunc(opposite.Bound(e), func(q *search.Policy) bool { return !q.Assumed })
		})
		if !p.Assumed || !boundThere {
			s.add(s.policyGuard(p))
		}
	}
	for _, kind := range []string{policyspec.Mutating, policyspec.Validating} {
		for _, e := range s.OfKind(registration(kind + "Binding")) {
			decoded, _ := kinds.DecodeBuiltin(e.GroupVersionKind, e.Object)
			if decoded == nil || slices.ContainsFunc(s.guards, func(g *guard) bool { return g.bindingEntry == e }) {
				continue
			}
			// A binding whose policy only the other side has enforces nothing here.
			if binding := policyspec.BindingOf(decoded); len(opposite.Named(registration(kind), binding.PolicyName)) == 0 {
				s.add(s.bindingOnlyGuard(kind, e, binding))
			}
		}
	}
	for _, e := range s.configurations() {
		// The versions differ only in their defaults, and a validating webhook has no field that a mutating one lacks.
		object, _ := kinds.CopyAsJSON(e.Object)
		apiversions.Default(object)
		var configuration admissionv1.MutatingWebhookConfiguration
		strictdecode.Into(&configuration, object, nil)
		if len(configuration.Webhooks) == 0 && e.Unknowns.At("webhooks") != nil {
			configuration.Webhooks = make([]admissionv1.MutatingWebhook, 1)
		}
		for i, webhook := range configuration.Webhooks {
			s.add(s.webhookGuard(e, i, webhook))
		}
	}
}

func (s *side) configurations() []*store.Entry {
	return slices.Concat(s.OfKind(registration(mutatingWebhooks)), s.OfKind(registration("ValidatingWebhookConfiguration")))
}

func (s *side) add(g *guard) {
	g.side = s
	g.spec.MatchConstraints = cmp.Or(g.spec.MatchConstraints, &admissionv1.MatchResources{})
	g.binding.MatchResources = cmp.Or(g.binding.MatchResources, &admissionv1.MatchResources{})
	if g.bindingEntry != nil {
		g.noteUnknownField(g.bindingEntry, "spec", "policyName", "matchResources", "validationActions", "paramRef.parameterNotFoundAction")
	}
	g.fingerprint = encode(g.spec.MatchConstraints, g.spec.FailurePolicy, g.binding)
	for _, c := range slices.Concat(g.checks, g.settings) {
		g.fingerprint += encode(c.role, c.text)
	}
	if g.unknownField != nil {
		g.fingerprint += s.unknownTag(*g.unknownField)
	}
	s.guards, s.members[[3]string{g.kind, g.name, g.member()}] = append(s.guards, g), true
}

func (g *guard) noteUnknownField(e *store.Entry, root string, fields ...string) {
	for _, field := range fields {
		if path := root + "." + field; g.unknownField == nil && e.Unknowns.AtPath(path) != nil {
			g.unknownField = &fieldRef{e, path}
		}
	}
}

// unknownTag returns text to append to a field's encoded value, so that unknown values compare as different. It is
// empty for a known field, and the same on both sides only if the object is unchanged.
func (s *side) unknownTag(at fieldRef) string {
	switch {
	case at.Unknowns.AtPath(at.path) == nil:
		return ""
	case s.options.Unchanged != nil && s.options.Unchanged(at.Object):
		return "unknown in " + at.Name + " at " + at.path
	}
	return "unknown in the " + s.name + " objects"
}

func (s *side) content(role role, at fieldRef, values ...any) content {
	return content{role: role, at: at, text: encode(values...) + s.unknownTag(at)}
}

func (s *side) policyGuard(p *search.Policy) *guard {
	g := &guard{
		kind: p.Kind, name: p.Name, owner: p.Entry, bindingEntry: p.Binding, assumed: p.Assumed, policy: p, root: "spec", mutates: p.Mutates(),
		spec: p.Spec.ValidatingAdmissionPolicySpec, binding: *p.BindingSpec,
	}
	if g.spec.ParamKind == nil {
		g.binding.ParamRef = nil // A server ignores it.
	}
	at := func(field string) fieldRef { return fieldRef{p.Entry, g.field(field)} }
	g.noteUnknownField(p.Entry, "spec", "matchConstraints", "failurePolicy", "paramKind")
	g.unknownCEL = slices.ContainsFunc([]string{"variables", "matchConditions", "validations", "auditAnnotations"}, func(field string) bool {
		return s.unknownTag(at(field)) != ""
	})
	cel := newNormalizer(g.spec.Variables, s.unknownTag(at("variables")))
	g.settings = []content{s.content(conditions, at("matchConditions"), cel.conditions(g.spec.MatchConditions)), s.parameters(g)}
	if g.mutates {
		var mutations []string
		for _, m := range p.Spec.Mutations {
			mutations = append(mutations, string(m.PatchType),
				cel.normalize(cmp.Or(m.ApplyConfiguration, &admissionv1.ApplyConfiguration{}).Expression), cel.normalize(cmp.Or(m.JSONPatch, &admissionv1.JSONPatch{}).Expression))
		}
		spec, _ := p.Object["spec"].(map[string]any)
		g.settings = append(g.settings, s.content(opaque, at("mutations"), mutations), s.content(opaque, at("reinvocationPolicy"), spec["reinvocationPolicy"]))
		g.spec.Validations, g.binding.ValidationActions, g.checks = denyAll, deny, []content{{}}
		return g
	}
	for i, v := range g.spec.Validations {
		check := s.content(validation, at(fmt.Sprintf("validations[%d].expression", i)), cel.normalize(v.Expression))
		check.index = i
		g.checks = append(g.checks, check)
	}
	for i, a := range g.spec.AuditAnnotations {
		g.checks = append(g.checks, s.content(annotation, at(fmt.Sprintf("auditAnnotations[%d].valueExpression", i)), a.Key, cel.normalize(a.ValueExpression)))
	}
	if len(g.spec.Validations) == 0 && s.unknownTag(at("validations")) != "" {
		g.checks = append(g.checks, s.content(annotation, at("validations")))
	}
	return g
}

// parameters is what a policy is given as params. The name of a single parameter means nothing, unless CEL reads it.
func (s *side) parameters(g *guard) content {
	at, ref := fieldRef{g.bindingEntry, "spec.paramRef"}, g.binding.ParamRef.DeepCopy()
	if ref == nil {
		return s.content(parameters, at, g.spec.ParamKind)
	}
	ref.ParameterNotFoundAction = nil
	var given []string
	for _, param := range g.policy.Params {
		given = append(given, encode(param.Namespace, g.partRead(param))+s.unknownTag(fieldRef{Entry: param}))
		ref.Name = ""
	}
	slices.Sort(given)
	return s.content(parameters, at, g.spec.ParamKind, ref, given)
}

// partRead leaves out of a parameter what the guard's policy surely does not read.
func (g *guard) partRead(param *store.Entry) map[string]any {
	analysis := g.policy.Analysis()
	if !analysis.Uses("params") && !g.unknownCEL {
		return nil
	}
	read := maps.Clone(param.Object)
	if !analysis.Uses("params", "metadata") {
		delete(read, "metadata")
	}
	return read
}

// bindingOnlyGuard is for a binding whose policy was not given. That policy is assumed to match every request.
func (s *side) bindingOnlyGuard(kind string, e *store.Entry, binding *policyspec.Binding) *guard {
	g := &guard{kind: kind, name: binding.PolicyName, bindingEntry: e, root: "spec", mutates: kind == policyspec.Mutating, binding: *binding, checks: []content{{}}}
	if g.spec.MatchConstraints = (&admissionv1.MatchResources{ResourceRules: everything}); g.mutates {
		g.binding.ValidationActions = deny
	}
	ref := binding.ParamRef.DeepCopy()
	if ref != nil {
		ref.ParameterNotFoundAction = nil
	}
	g.settings = []content{s.content(opaque, fieldRef{e, "spec.policyName"}, binding.PolicyName), s.content(opaque, fieldRef{e, "spec.paramRef"}, ref)}
	return g
}

func (s *side) webhookGuard(e *store.Entry, index int, w admissionv1.MutatingWebhook) *guard {
	g := &guard{kind: e.Kind, name: e.Name, owner: e, webhook: cmp.Or(w.Name, "of unknown name"), root: fmt.Sprintf("webhooks[%d]", index), mutates: e.Kind == mutatingWebhooks}
	match := &admissionv1.MatchResources{NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchPolicy: w.MatchPolicy}
	for _, r := range w.Rules {
		match.ResourceRules = append(match.ResourceRules, rule{RuleWithOperations: r})
	}
	g.spec = admissionv1.ValidatingAdmissionPolicySpec{MatchConstraints: match, MatchConditions: w.MatchConditions, FailurePolicy: w.FailurePolicy, Validations: denyAll}
	g.binding.ValidationActions, g.checks = deny, []content{{}}
	g.noteUnknownField(e, g.root, "name", "rules", "namespaceSelector", "objectSelector", "matchPolicy", "failurePolicy")
	at := func(field string) fieldRef { return fieldRef{e, g.field(field)} }
	g.unknownCEL = s.unknownTag(at("matchConditions")) != ""
	g.settings = []content{
		s.content(conditions, at("matchConditions"), newNormalizer(nil, "").conditions(w.MatchConditions)),
		s.content(opaque, at("clientConfig"), w.ClientConfig),
		s.content(opaque, at("timeoutSeconds"), w.TimeoutSeconds),
		s.content(opaque, at("sideEffects"), w.SideEffects),
		s.content(opaque, at("admissionReviewVersions"), w.AdmissionReviewVersions),
		s.content(opaque, at("reinvocationPolicy"), w.ReinvocationPolicy),
	}
	return g
}

// hasOtherPolicy reports whether the side has a policy that is not a guard's own.
func (s *side) hasOtherPolicy(g *guard) bool {
	return slices.ContainsFunc(s.guards, func(h *guard) bool { return h.webhook == "" && (h.kind != g.kind || h.name != g.name) })
}

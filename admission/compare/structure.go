package compare

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"
)

// inForce reports whether h is surely enforced, so that it can count as a replacement for g.
func (d direction) inForce(h, g *guard) bool {
	return h.unknownField == nil && (!h.assumed || !d.OnlyBound || g.assumed)
}

// isSuccessor reports whether a guard is a version of another's policy, or its counterpart.
func (d direction) isSuccessor(h, g, counterpart *guard) bool {
	return h == counterpart || h.kind == g.kind && h.name == g.name && h.webhook == g.webhook
}

// lost returns the requests for which some check of g has no replacement on the other side that passes fit, or nil. A
// successor of g counts whatever its content is, since compareContent handles that. The requests must also match every
// guard in within, and none in without.
func (d direction) lost(g *guard, fit func(*guard) bool, within, without []*guard) *requestSet {
	counterpart := d.counterpart(g)
	var tried [][]*guard
	for _, check := range g.checks {
		replacements := slices.DeleteFunc(slices.Clone(d.to.guards), func(h *guard) bool {
			return !d.inForce(h, g) || !fit(h) || !d.isSuccessor(h, g, counterpart) && !h.repeats(g, check)
		})
		if slices.ContainsFunc(tried, func(earlier []*guard) bool { return slices.Equal(earlier, replacements) }) {
			continue
		}
		if found := d.after.uncovered(append([]*guard{g}, within...), slices.Concat(without, replacements)); found != nil {
			return found
		}
		tried = append(tried, replacements)
	}
	return nil
}

// compareStructure reports how a guard's scope and strength are lost. h is its counterpart, or nil.
func (d direction) compareStructure(g, h *guard) {
	if g.unknownField != nil || h != nil && h.unknownField != nil {
		d.compareUnknown(g, h)
		return
	}
	asStrong := func(replacement *guard) bool { return replacement.isAsStrongAs(g) }
	all := d.lost(g, asStrong, nil, nil)
	switch {
	case all == nil:
	case all.tooHard:
		d.report(Undecided, g, g.whole(), "The old and new selectors are too complex to compare.", nil)
	case h == nil:
		d.reportRemoval(g)
	default:
		before := len(d.findings)
		d.compareStrength(g, h)
		d.compareScope(g, h)
		if len(d.findings) == before { // No single field explains the loss.
			_, newer := d.inOrder(g, h)
			d.report(d.effect, g, newer.whole(), "It now enforces "+d.pick("less", "more")+" on "+all.String()+".", d.example(g, h))
		}
	}
}

// whole refers to the guard's binding as a whole, or else to its webhook or its policy.
func (g *guard) whole() fieldRef {
	switch {
	case g.webhook != "":
		return fieldRef{g.owner, g.root}
	case g.assumed:
		return fieldRef{Entry: g.owner}
	}
	return fieldRef{Entry: g.bindingEntry}
}

func (d direction) compareUnknown(g, h *guard) {
	unknownField := g.unknownField
	if h != nil && h.unknownField != nil && (unknownField == nil || d.effect == Weaker) {
		unknownField = h.unknownField
	}
	if h == nil && d.effect == Weaker && g.owner != nil && len(d.to.Named(g.owner.GroupKind(), g.name)) == 0 {
		d.reportRemoval(g)
		return
	}
	d.report(Undecided, g, *unknownField, notKnown, nil)
	if h == nil {
		return
	}
	// The fields that are known can still be compared.
	for _, s := range strengths {
		known := func(each *guard) bool {
			return s.at(each).Entry != nil && s.at(each).Unknowns.AtPath(s.at(each).path) == nil
		}
		if known(g) && known(h) && s.exceeds(g, h) {
			d.reportStrength(s, g, h)
		}
	}
}

func (d direction) reportRemoval(g *guard) {
	at, subject := g.whole(), "The binding of the policy "+g.name
	isSameBinding := func(h *guard) bool { return h.kind == g.kind && !h.assumed && h.member() == g.member() }
	switch ownerIsGone := g.owner != nil && len(d.to.Named(g.owner.GroupKind(), g.name)) == 0; {
	case g.owner == nil && slices.ContainsFunc(d.to.guards, isSameBinding):
		d.report(Undecided, g, fieldRef{at.Entry, "spec.policyName"}, "It "+d.pick("named", "now names")+" the policy "+g.name+", which was not given.", nil)
		return
	case ownerIsGone && g.webhook != "":
		at, subject = fieldRef{Entry: g.owner}, "The configuration"
	case ownerIsGone:
		at, subject = fieldRef{Entry: g.owner}, g.noun()
	case g.webhook != "":
		subject = g.noun()
	case slices.ContainsFunc(d.to.guards, isSameBinding):
		d.report(d.effect, g, fieldRef{at.Entry, "spec.policyName"}, "It "+d.pick("no longer", "now")+" binds the policy "+g.name+".", d.example(g, nil))
		return
	}
	d.report(d.effect, g, at, subject+d.pick(" is removed.", " is new."), d.example(g, nil))
}

// strength is a field that says how firmly a guard enforces.
type strength struct {
	at      func(*guard) fieldRef
	exceeds func(g, h *guard) bool
	value   func(*guard) string
	// copy gives a guard the value of another.
	copy func(to, from *guard)
	// weaker and stricter end the message with the consequence.
	weaker, stricter string
}

var strengths = []strength{
	{
		at:      func(g *guard) fieldRef { return fieldRef{g.bindingEntry, "spec.validationActions"} },
		exceeds: func(g, h *guard) bool { return g.rank() > h.rank() },
		value:   func(g *guard) string { return strings.ReplaceAll(fmt.Sprint(g.binding.ValidationActions), " ", ", ") },
		copy:    func(to, from *guard) { to.binding.ValidationActions = from.binding.ValidationActions },
	},
	{
		at:      func(g *guard) fieldRef { return fieldRef{g.owner, g.field("failurePolicy")} },
		exceeds: func(g, h *guard) bool { return g.owner != nil && h.owner != nil && g.failsClosed() && !h.failsClosed() },
		value:   func(g *guard) string { return string(ptr.Deref(g.spec.FailurePolicy, admissionv1.Fail)) },
		copy:    func(to, from *guard) { to.spec.FailurePolicy = from.spec.FailurePolicy },
		weaker:  ", so an error lets a request through", stricter: ", so an error counts against a request",
	},
	{
		at: func(g *guard) fieldRef { return fieldRef{g.bindingEntry, "spec.paramRef.parameterNotFoundAction"} },
		exceeds: func(g, h *guard) bool {
			return g.failsClosed() && g.needsParameters() && h.binding.ParamRef != nil && !h.needsParameters()
		},
		value: func(g *guard) string {
			return string(ptr.Deref(g.binding.ParamRef.ParameterNotFoundAction, admissionv1.AllowAction))
		},
		copy: func(to, from *guard) {
			to.binding.ParamRef.ParameterNotFoundAction = from.binding.ParamRef.ParameterNotFoundAction
		},
		weaker: ", so a request with no parameter is let through", stricter: ", so a request with no parameter is denied",
	},
}

func (d direction) compareStrength(g, h *guard) {
	for _, s := range strengths {
		if !s.exceeds(g, h) {
			continue
		}
		if found := d.lost(g, func(replacement *guard) bool { return !s.exceeds(g, replacement) }, []*guard{h}, nil); found != nil {
			d.reportStrength(s, g, h)
		}
	}
}

func (d direction) reportStrength(s strength, g, h *guard) {
	older, newer := d.inOrder(g, h)
	message := fmt.Sprintf("%s becomes %s", s.value(older), s.value(newer))
	if g.webhook != "" {
		message += " for " + newer.webhook
	}
	d.report(d.effect, g, s.at(newer), message+d.pick(s.weaker, s.stricter)+".", d.example(g, g.edited(func(e *guard) { s.copy(e, h) })))
}

// scopeFields each copy one field of a match.
var scopeFields = []struct {
	name string
	copy func(to, from *admissionv1.MatchResources)
}{
	{"resourceRules", func(to, from *admissionv1.MatchResources) { to.ResourceRules = from.ResourceRules }},
	{"excludeResourceRules", func(to, from *admissionv1.MatchResources) { to.ExcludeResourceRules = from.ExcludeResourceRules }},
	{"matchPolicy", func(to, from *admissionv1.MatchResources) { to.MatchPolicy = from.MatchPolicy }},
	{"namespaceSelector", func(to, from *admissionv1.MatchResources) { to.NamespaceSelector = from.NamespaceSelector }},
	{"objectSelector", func(to, from *admissionv1.MatchResources) { to.ObjectSelector = from.ObjectSelector }},
}

// compareScope reports each match field whose edit, applied alone, drops requests that nothing on the other side
// covers.
func (d direction) compareScope(g, h *guard) {
	_, newer := d.inOrder(g, h)
	reportFields := func(match func(*guard) *admissionv1.MatchResources, subject string, at func(field string) fieldRef) {
		for _, field := range scopeFields {
			variant := g.edited(func(e *guard) { field.copy(match(e), match(h)) })
			if reflect.DeepEqual(match(variant), match(g)) {
				continue
			}
			found := d.lost(g, func(replacement *guard) bool { return replacement == h || replacement.isAsStrongAs(g) }, nil, []*guard{variant})
			if found != nil && !found.tooHard {
				message := subject + d.pick(" no longer matches ", " now matches ") + found.String() + "."
				d.report(d.effect, g, at(field.name), message, d.example(g, variant))
			}
		}
	}
	if g.owner != nil && h.owner != nil {
		reportFields(func(e *guard) *admissionv1.MatchResources { return e.spec.MatchConstraints }, newer.noun(), newer.matchField)
	}
	if g.webhook == "" {
		reportFields(func(e *guard) *admissionv1.MatchResources { return e.binding.MatchResources }, "The binding", func(field string) fieldRef {
			return fieldRef{newer.bindingEntry, "spec.matchResources." + field}
		})
	}
}

// matchField refers to a field of matchConstraints, or to its equivalent in a webhook.
func (g *guard) matchField(name string) fieldRef {
	if g.webhook == "" {
		return fieldRef{g.owner, "spec.matchConstraints." + name}
	}
	return fieldRef{g.owner, g.field(strings.Replace(name, "resourceRules", "rules", 1))}
}

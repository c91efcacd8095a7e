package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/jsondiff"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/policyset"
)

// compareOpaque reports the edits whose effect no request can show. They are the same in both directions.
func (d *direction) compareOpaque(g, h *guard, successors []*guard) {
	if d.effect != Weaker {
		return
	}
	was, is := g.content(), h.content()
	for i, setting := range is.opaque {
		if setting.equals(was.opaque[i]) || setting.at == h.at("timeoutSeconds") && timeoutAdmitsNoMore(g, h) {
			continue
		}
		message := "It is edited, and whether that lets more through cannot be told from the configuration."
		if setting.at.isUnknown() || was.opaque[i].at.isUnknown() {
			message = notKnown
		}
		if setting == is.parameters && !g.dangling {
			setting.at = editedParameter(g, h)
		}
		d.report(Undecided, g, setting.at, message, nil)
	}
	for i, annotation := range was.annotations {
		isKept := func(each *guard) bool { return annotation.isIn(each.content().annotations) }
		if slices.ContainsFunc(successors, isKept) || slices.ContainsFunc(d.to.guards, func(each *guard) bool { return d.from.twin(each) == nil && isKept(each) }) {
			continue
		}
		if i < len(is.annotations) && !is.annotations[i].isIn(was.annotations) {
			annotation = is.annotations[i]
		}
		d.report(Undecided, g, annotation.at, "The audit annotation is edited or removed, so the audit log may record less.", nil)
	}
}

// timeoutAdmitsNoMore reports whether a webhook's new timeout surely lets no more requests by without its answer.
func timeoutAdmitsNoMore(g, h *guard) bool {
	if h.failsClosed() && !h.at("failurePolicy").isUnknown() {
		return true
	}
	was, is := g.Webhook.TimeoutSeconds, h.Webhook.TimeoutSeconds
	return !g.at("timeoutSeconds").isUnknown() && !h.at("timeoutSeconds").isUnknown() && was != nil && is != nil && *is >= *was
}

// compareFailures takes a webhook or a mutating policy whose successors match all that it did. It reports if they take
// requests that it denied because a match condition failed.
func (d *direction) compareFailures(g, h *guard, successors []*guard) {
	if g.validates() || h == nil || !g.failsClosed() || len(g.spec.MatchConditions) == 0 || g.content().conditions.equals(h.content().conditions) {
		return
	}
	failuresOf := func(each *guard) *guard { return mixed(each, func(e *guard) { e.spec.Validations = nil }) }
	wanted := hunt{stops: failuresOf(g)}
	for _, each := range successors {
		wanted.passes = append(wanted.passes, failuresOf(each))
	}
	if wanted.doubt = d.prove(wanted.stops, wanted.passes); wanted.doubt != nil {
		_, newer := d.inOrder(g, h)
		d.decide(g, newer.at("matchConditions"), wanted)
	}
}

// edit is content that differs between two versions of a guard.
type edit struct {
	// at is in the new version, if that has it.
	at fieldRef
	// stops is the part of a guard that the edit is about, and passes is the guard with no other edit that bears on that.
	stops, passes *guard
	unknown       bool
	// removes marks a check that is simply gone.
	removes bool
}

// mixed returns a guard with some of the content of another.
func mixed(g *guard, mix func(*guard)) *guard {
	result := g.edited(mix)
	if result != g {
		result.isMixed = true
	}
	return result
}

// editsBetween returns what h does not have of the content of g.
func (d *direction) editsBetween(g, h *guard) (edits []edit) {
	older, newer := d.inOrder(g, h)
	own, theirs := g.content(), h.content()
	// A check is not to blame for what the conditions or the parameters now let through.
	checksAlone := h
	if !own.conditions.equals(theirs.conditions) {
		passes := mixed(g, func(e *guard) { e.spec.MatchConditions = h.spec.MatchConditions })
		edits = append(edits, edit{at: newer.at("matchConditions"), stops: g, passes: passes, unknown: own.conditions.at.isUnknown() || theirs.conditions.at.isUnknown()})
		checksAlone = mixed(checksAlone, func(e *guard) { e.spec.MatchConditions = g.spec.MatchConditions })
	}
	if !own.parameters.equals(theirs.parameters) && len(own.opaque) == 0 {
		e := edit{at: editedParameter(older, newer), stops: g, passes: h}
		e.unknown = e.at.isUnknown() || own.parameters.at.isUnknown() || theirs.parameters.at.isUnknown()
		if encode(g.spec.ParamKind) == encode(h.spec.ParamKind) {
			e.passes, checksAlone = withParametersOf(g, h), withParametersOf(checksAlone, g)
		}
		edits = append(edits, e)
	}
	added := slices.DeleteFunc(slices.Clone(theirs.checks), func(check part) bool { return check.isIn(own.checks) })
	removes := len(added) == 0 && !h.unknownCEL
	for i, check := range own.checks {
		if check.isIn(theirs.checks) {
			continue
		}
		e := edit{at: check.at, stops: g, passes: checksAlone, unknown: check.at.isUnknown() || g.unknownCEL || h.unknownCEL, removes: removes}
		if len(g.spec.Validations) > 1 {
			e.stops = mixed(g, func(e *guard) { e.spec.Validations, e.spec.AuditAnnotations = e.spec.Validations[i:i+1], nil })
		}
		if len(added) > 0 && d.effect == Weaker {
			e.at, added = added[0].at, added[1:]
		}
		edits = append(edits, e)
	}
	for _, annotation := range own.annotations {
		// An annotation stops a request if it fails.
		if !annotation.isIn(theirs.annotations) {
			stops := mixed(g, func(e *guard) { e.spec.Validations = nil })
			edits = append(edits, edit{at: annotation.at, stops: stops, passes: checksAlone, removes: d.effect == Stricter})
		}
	}
	return edits
}

func withParametersOf(g, donor *guard) *guard {
	return mixed(g, func(e *guard) { e.side, e.binding.ParamRef, e.Guard = donor.side, donor.binding.ParamRef, donor.Guard })
}

// compareContent reports the edits between g and h, unless h and some others are proved to cover what each is about.
func (d *direction) compareContent(g, h *guard, others []*guard) {
	edits, successors := d.editsBetween(g, h), append([]*guard{h}, only(others, func(each *guard) bool { return each != h })...)
	if len(edits) == 0 || d.cover(g, successors, g.yieldsTo) == nil {
		return
	}
	for _, e := range edits {
		passes := successors
		if e.passes != h && len(edits) > 1 {
			passes = append(slices.Clip(successors), e.passes)
		}
		unproved := d.cover(e.stops, passes, g.yieldsTo)
		wanted := hunt{stops: e.stops, passes: passes, doubt: unproved}
		switch {
		case unproved == nil:
		case e.removes:
			subject, path := "The validation", strings.TrimSuffix(e.at.path, ".expression")
			if path == e.at.path {
				subject, path = "The audit annotation", strings.TrimSuffix(path, ".valueExpression")
			}
			d.report(d.effect, g, fieldRef{e.at.Entry, path}, subject+d.pick(" is removed.", " is new."), d.example(wanted))
		case e.unknown:
			d.report(Undecided, g, e.at, notKnown, nil)
		default:
			d.decide(g, e.at, wanted)
		}
	}
}

// compareWhole reports a guard that is not proved to be covered, though each of its edits alone is.
func (d *direction) compareWhole(g, h *guard, successors []*guard, unproved *doubt) {
	_, newer := d.inOrder(g, cmp.Or(h, g))
	if lost := d.uncovered([]*guard{g}, successors); lost != nil && len(lost.routes) > 0 {
		message := "It now enforces " + d.pick("less", "more") + " on " + lost.String() + "."
		d.report(d.effect, g, newer.whole(), message, d.example(hunt{stops: g, passes: successors, doubt: unproved}))
		return
	}
	d.decide(g, newer.whole(), hunt{stops: g, passes: successors, doubt: unproved})
}

// decide searches for a request that shows the effect of an edit. If there is none, it reports the edit as undecided.
func (d *direction) decide(g *guard, at fieldRef, wanted hunt) {
	if d.effect == Stricter && d.OnlyWeaker && !d.after.mayBeEvadedBy(g) {
		return
	}
	if found := d.find(wanted); found.shown {
		d.report(d.effect, g, at, d.describe(wanted.stops, found), found.example)
		return
	}
	causes := &doubt{}
	for _, each := range append([]*guard{g}, wanted.passes...) {
		if each.lacksParameters() {
			causes.blame(fmt.Sprintf("the parameters of kind %s, which were not given", each.spec.ParamKind.Kind))
		} else if !each.hasParametersOf(g) {
			causes.blame("the other parameters that the new paramRef or the old one may take")
		}
	}
	if len(causes.causes) == 0 {
		causes = wanted.doubt
	}
	message := "It is not proved that " + d.pick("nothing new gets through", "nothing new is stopped") + ", and no such request was found."
	if len(causes.causes) > 0 {
		message += " A proof would have to know " + strings.Join(causes.causes, "; ") + "."
	} else {
		message += " The versions may differ only for objects that the server refuses, or that the search cannot make."
	}
	d.report(Undecided, g, at, message, nil)
}

func (d *direction) describe(g *guard, found evidence) string {
	switch {
	case !g.validates() && len(g.spec.Validations) == 0:
		return fmt.Sprintf("A match condition %s fails on some requests, such as %s. A failure denies the request.", d.pick("no longer", "now"), found.request)
	case g.Webhook != nil:
		return fmt.Sprintf("%s is %s called for some requests, such as %s.", g.noun(), d.pick("no longer", "now"), found.request)
	case g.mutates:
		return fmt.Sprintf("The policy %s %s applies to some requests, such as %s.", g.Name, d.pick("no longer", "now"), found.request)
	}
	message := fmt.Sprintf("The policy %s now %s some requests that it %s, such as %s.", g.Name, d.pick("passes", "fails"), d.pick("failed", "passed"), found.request)
	if found.denier != "" && d.effect == Weaker {
		message += fmt.Sprintf(" The policy %s denies that one, but is not proved to deny them all.", found.denier)
	}
	return message
}

// editedParameter returns the field that gives a policy other parameters.
func editedParameter(older, newer *guard) fieldRef {
	if encode(older.spec.ParamKind) != encode(newer.spec.ParamKind) {
		return newer.at("paramKind")
	}
	was, is := older.binding.ParamRef, newer.binding.ParamRef
	if was == nil || is == nil || !newer.Assumed && encode(was.Name, was.Namespace, was.Selector) != encode(is.Name, is.Namespace, is.Selector) {
		return newer.inBinding("paramRef")
	}
	for _, param := range newer.Params {
		earlier := older.side.version(param)
		if earlier == nil {
			return fieldRef{Entry: param}
		}
		if !slices.Contains(older.Params, earlier) {
			return fieldRef{param, "metadata.labels"}
		}
		if changes := jsondiff.Between(newer.partRead(earlier), newer.partRead(param)); len(changes) > 0 {
			return fieldRef{param, dotted(changes)}
		}
	}
	for _, param := range older.Params {
		if later := newer.side.version(param); !slices.Contains(newer.Params, later) || later.Unknowns != nil {
			return fieldRef{Entry: cmp.Or[*policyset.Entry](later, param)}
		}
	}
	return newer.whole()
}

// dotted returns the longest path that all the changes are under, written with dots.
func dotted(changes []jsondiff.Operation) string {
	common := strings.Split(changes[0].Path, "/")
	for _, change := range changes[1:] {
		steps := strings.Split(change.Path, "/")
		for len(common) > len(steps) || !slices.Equal(common, steps[:len(common)]) {
			common = common[:len(common)-1]
		}
	}
	return jsondiff.Unescape(strings.Join(common[1:], "."))
}

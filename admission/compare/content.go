package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/jsondiff"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
)

const notKnown = "Its value is secret or not known yet, so the effect of the change is unknown."

// edit is content that differs between two versions of a guard.
type edit struct {
	role role
	// at is in the new version, if that has it.
	at fieldRef
	// checks are the old and the new form of an edited check. One is nil if the check has no counterpart.
	checks  map[*side]*content
	unknown bool
}

// compareContent reports the content of a guard that its successors on the other side no longer have.
func (d direction) compareContent(g *guard) {
	if g.unknownField != nil {
		return
	}
	counterpart, lost := d.counterpart(g), d.lostChecks(g)
	for _, h := range d.to.guards {
		if !d.isSuccessor(h, g, counterpart) || h.unknownField != nil {
			continue
		}
		// Another binding of the policy matters only for requests that the counterpart no longer covers.
		if h != counterpart && (!h.isAsStrongAs(g) || counterpart != nil && counterpart.isAsStrongAs(g) && d.after.uncovered([]*guard{g}, []*guard{counterpart}) == nil ||
			d.after.uncovered([]*guard{g, h}, nil) == nil) {
			continue
		}
		if d.compareVersionsSeen(g, h); len(lost) > 0 {
			d.compareEdits(g, h, lost)
		}
	}
}

// lostChecks returns the checks that are not repeated for all the requests that the guard's successors still match.
func (d direction) lostChecks(g *guard) []content {
	counterpart := d.counterpart(g)
	return slices.DeleteFunc(slices.Clone(g.checks), func(check content) bool {
		var replacements, successors []*guard
		for _, h := range d.to.guards {
			switch isSuccessor := d.isSuccessor(h, g, counterpart); {
			case !d.inForce(h, g):
			case h.repeats(g, check) && (h == counterpart || h.isAsStrongAs(g)):
				replacements = append(replacements, h)
			case isSuccessor:
				successors = append(successors, h)
			}
		}
		return !slices.ContainsFunc(successors, func(h *guard) bool { return d.after.uncovered([]*guard{g, h}, replacements) != nil })
	})
}

// compareVersionsSeen finds a guard that still matches a request, but is shown its object in another version.
func (d direction) compareVersionsSeen(g, h *guard) {
	if d.effect != Weaker || g.owner == nil || h.owner == nil || sameScope(g, h) {
		return
	}
	for _, e := range d.after.endpointsOf(g.spec.MatchConstraints.ResourceRules, ruleNamesOf(rulesOf(g, h))) {
		if was, is := g.versionSeen(e), h.versionSeen(e); was != is && was != "" && is != "" && e.Version != other {
			d.report(Undecided, g, h.matchField("resourceRules"), fmt.Sprintf("%s is now shown %s in %s, and no longer in %s.", h.noun(), e, is, was), nil)
			return
		}
	}
}

func (d direction) compareEdits(g, h *guard, lost []content) {
	older, newer := d.inOrder(g, h)
	var edits []*edit
	for i, setting := range newer.settings {
		if was := older.settings[i]; !sameText(setting, was) {
			e := &edit{role: setting.role, at: setting.at, unknown: isUnknown(setting.at) || isUnknown(was.at)}
			if setting.role == parameters {
				e.at = editedParameter(older, newer)
			}
			edits = append(edits, e)
		}
	}
	gone := slices.DeleteFunc(slices.Clone(g.checks), h.has)
	added := slices.DeleteFunc(slices.Clone(h.checks), g.has)
	isValidation := func(c content) bool { return c.role == validation }
	onlyRemoves := !slices.ContainsFunc(added, isValidation) && !h.unknownCEL
	for i, check := range gone {
		switch {
		case !slices.Contains(lost, check):
		case isValidation(check) && onlyRemoves:
			without := g.edited(func(e *guard) { e.spec.Validations = slices.Delete(e.spec.Validations, check.index, check.index+1) })
			at := fieldRef{g.owner, strings.TrimSuffix(check.at.path, ".expression")}
			d.report(d.effect, g, at, d.pick("The validation is removed.", "The validation is new."), d.example(g, without))
		default:
			e := &edit{role: check.role, at: check.at, checks: map[*side]*content{d.from: &check}, unknown: isUnknown(check.at)}
			if i < len(added) && added[i].role == check.role {
				e.checks[d.to], e.unknown = &added[i], e.unknown || isUnknown(added[i].at)
				e.at = e.checks[d.after].at
			}
			edits = append(edits, e)
		}
	}
	for _, e := range edits {
		d.decide(g, h, e)
	}
}

func isUnknown(at fieldRef) bool { return at.Unknowns.AtPath(at.path) != nil }

// decide searches for a request that shows the effect of an edit. If there is none, it reports the edit as undecided.
func (d direction) decide(g, h *guard, e *edit) {
	older, newer := d.inOrder(g, h)
	t := d.pairSearchOf(older, newer)
	switch {
	case e.unknown:
		d.report(Undecided, g, e.at, notKnown, nil)
		return
	case e.role == opaque:
		d.report(Undecided, g, e.at, "It is edited, and these objects do not show what effect that has.", nil)
		return
	}
	found := d.evidence(t, g, h, e)
	switch {
	case found.proves:
		t.decided[e.at] = true
		d.report(d.effect, g, e.at, d.describe(g, found), found.example)
	case found.denier != "":
		d.report(Undecided, g, e.at, fmt.Sprintf("%s No such request was found that gets past %s.", d.describe(g, found), found.denier), nil)
	default:
		d.report(Undecided, g, e.at, "It is edited, and no request was found that tells the versions apart. There may be one.", nil)
		d.findings[len(d.findings)-1].isDecided = func() bool { return t.decided[e.at] }
	}
}

func (d direction) describe(g *guard, found evidence) string {
	switch {
	case g.webhook != "":
		return fmt.Sprintf("%s is %s called for some requests, such as %s.", g.noun(), d.pick("no longer", "now"), found.request)
	case g.mutates:
		return fmt.Sprintf("The policy %s %s applies to some requests, such as %s.", g.name, d.pick("no longer", "now"), found.request)
	}
	return fmt.Sprintf("The policy %s now %s some requests that it %s, such as %s.", g.name, d.pick("passes", "fails"), d.pick("failed", "passed"), found.request)
}

// editedParameter returns the field that gives a policy other parameters.
func editedParameter(older, newer *guard) fieldRef {
	if encode(older.spec.ParamKind) != encode(newer.spec.ParamKind) {
		return fieldRef{newer.owner, "spec.paramKind"}
	}
	sameName := func(param *store.Entry, among *guard) *store.Entry {
		for _, e := range among.side.Named(param.GroupKind(), param.Name) {
			if e.Namespace == param.Namespace {
				return e
			}
		}
		return nil
	}
	was, is := older.binding.ParamRef, newer.binding.ParamRef
	if was == nil || is == nil || !newer.assumed && encode(was.Name, was.Namespace, was.Selector) != encode(is.Name, is.Namespace, is.Selector) {
		return fieldRef{newer.bindingEntry, "spec.paramRef"}
	}
	for _, param := range newer.policy.Params {
		earlier := sameName(param, older)
		if earlier == nil {
			return fieldRef{Entry: param}
		}
		if !slices.Contains(older.policy.Params, earlier) {
			return fieldRef{param, "metadata.labels"}
		}
		if changes := jsondiff.Between(newer.partRead(earlier), newer.partRead(param)); len(changes) > 0 {
			return fieldRef{param, dotted(changes)}
		}
	}
	for _, param := range older.policy.Params {
		if later := sameName(param, newer); !slices.Contains(newer.policy.Params, later) || later.Unknowns != nil {
			return fieldRef{Entry: cmp.Or(later, param)}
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

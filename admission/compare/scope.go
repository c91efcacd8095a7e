package compare

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxWork bounds one comparison of scopes, in parts of formulas.
const maxWork = 5_000_000

// The objects whose labels a variable can stand for.
const (
	namespaceHolder = "namespace"
	objectHolder    = "object"
	oldHolder       = "old object"
)

var requestName = variable{holder: "name"}

// matches returns the condition on which a guard applies to a request at an endpoint.
func (g *guard) matches(e endpoint) *formula {
	if len(g.spec.MatchConstraints.ResourceRules) == 0 {
		return never
	}
	if own := e.matchedBy(g.spec.MatchConstraints); own != never {
		return allOf(own, e.matchedBy(g.binding.MatchResources))
	}
	return never
}

func (e endpoint) matchedBy(match *admissionv1.MatchResources) *formula {
	byRules := func(rules []rule) *formula {
		var each []*formula
		for _, r := range rules {
			if e.versionFor(r, match.MatchPolicy) == "" {
				continue
			} else if len(r.ResourceNames) == 0 {
				return always
			}
			each = append(each, oneOf(requestName, r.ResourceNames...))
		}
		return anyOf(each...)
	}
	named := always
	if len(match.ResourceRules) > 0 {
		if named = byRules(match.ResourceRules); named == never {
			return never
		}
	}
	namespaces, objects := always, selects(match.ObjectSelector, objectHolder)
	if e.namespaced || e.Group == "" && e.Resource == "namespaces" {
		namespaces = selects(match.NamespaceSelector, namespaceHolder)
	}
	switch {
	case e.operation == admissionv1.Update:
		objects = anyOf(objects, selects(match.ObjectSelector, oldHolder))
	case e.operation == admissionv1.Connect && objects != always: // Its options can have no labels.
		objects = never
	}
	return allOf(named, not(byRules(match.ExcludeResourceRules)), namespaces, objects)
}

func selects(selector *metav1.LabelSelector, holder string) *formula {
	if selector == nil {
		return always
	}
	var parts []*formula
	for key, value := range selector.MatchLabels {
		parts = append(parts, oneOf(variable{holder, key}, value))
	}
	slices.SortFunc(parts, func(a, b *formula) int { return strings.Compare(a.variable.key, b.variable.key) })
	for _, r := range selector.MatchExpressions {
		label := variable{holder, r.Key}
		missing := oneOf(label, absent)
		if label == (variable{namespaceHolder, core.LabelMetadataName}) {
			missing = never
		}
		switch r.Operator {
		case metav1.LabelSelectorOpIn:
			parts = append(parts, oneOf(label, r.Values...))
		case metav1.LabelSelectorOpNotIn:
			parts = append(parts, not(oneOf(label, r.Values...)))
		case metav1.LabelSelectorOpExists:
			parts = append(parts, not(missing))
		case metav1.LabelSelectorOpDoesNotExist:
			parts = append(parts, missing)
		}
	}
	return allOf(parts...)
}

func rulesOf(guards ...*guard) (rules []rule) {
	for _, g := range guards {
		for _, match := range []*admissionv1.MatchResources{g.spec.MatchConstraints, g.binding.MatchResources} {
			rules = slices.Concat(rules, match.ResourceRules, match.ExcludeResourceRules)
		}
	}
	return rules
}

func sameScope(g, h *guard) bool {
	return reflect.DeepEqual(g.spec.MatchConstraints, h.spec.MatchConstraints) && reflect.DeepEqual(g.binding.MatchResources, h.binding.MatchResources)
}

// requestSet is some requests that one guard matches and others do not.
type requestSet struct {
	endpoints []endpoint
	// values are the name and the labels of one such request to the first endpoint.
	values []assignment
	// tooHard says that the comparison was given up.
	tooHard bool
}

// uncovered returns the requests that all of some guards match and none of the others, or nil if there are none.
func (s *side) uncovered(within, without []*guard) *requestSet {
	if slices.ContainsFunc(without, func(h *guard) bool {
		return slices.ContainsFunc(within, func(g *guard) bool { return sameScope(g, h) })
	}) {
		return nil
	}
	var found requestSet
	workLeft := maxWork
	for _, e := range s.endpointsOf(within[0].spec.MatchConstraints.ResourceRules, ruleNamesOf(rulesOf(slices.Concat(within, without)...))) {
		var parts []*formula
		for _, g := range within {
			parts = append(parts, g.matches(e))
		}
		for _, h := range without {
			parts = append(parts, not(h.matches(e)))
		}
		if values, holds := allOf(parts...).solve(&workLeft); holds {
			if found.endpoints = append(found.endpoints, e); len(found.endpoints) == 1 {
				found.values = values
			}
		}
	}
	if found.tooHard = found.endpoints == nil && workLeft < 0; found.endpoints == nil && !found.tooHard {
		return nil
	}
	return &found
}

// String describes the requests by their first resource, as in "CREATE, UPDATE of pods, and requests to 2 more
// resources".
func (g *requestSet) String() string {
	first, onlyNewVersions := g.endpoints[0], true
	var operations, resources []string
	for _, e := range g.endpoints {
		if resources = append(resources, e.String()); e.String() == first.String() {
			onlyNewVersions = onlyNewVersions && e.Version == other
			if !slices.Contains(operations, string(e.operation)) {
				operations = append(operations, string(e.operation))
			}
		}
	}
	text := strings.Join(operations, ", ") + " of " + first.String()
	if onlyNewVersions {
		text += " in other versions"
	}
	var conditions []string
	for _, a := range g.values {
		if condition := a.String(); condition != "" {
			conditions = append(conditions, condition)
		}
	}
	if len(conditions) > 0 {
		text += " where " + strings.Join(conditions, " and ")
	}
	slices.Sort(resources)
	if more := len(slices.Compact(resources)) - 1; more == 1 {
		text += ", and requests to 1 more resource"
	} else if more > 1 {
		text += fmt.Sprintf(", and requests to %d more resources", more)
	}
	return text
}

// String is empty for a value that is not worth a mention.
func (a assignment) String() string {
	isName := a.variable == requestName || a.variable == variable{namespaceHolder, core.LabelMetadataName}
	switch {
	case isName && (a.value == absent || a.value == other):
		return ""
	case isName:
		return fmt.Sprintf("the %s is %s", a.holder, a.value)
	case a.value == absent:
		return fmt.Sprintf("the %s has no label %s", a.holder, a.key)
	case a.value == other:
		return fmt.Sprintf("the %s has the label %s", a.holder, a.key)
	}
	return fmt.Sprintf("the %s has the label %s=%s", a.holder, a.key, a.value)
}

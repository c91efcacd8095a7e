package explainer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/namespace"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
)

type rule = registration.NamedRuleWithOperations

// Criteria are the rules and selectors of a policy, a binding or a webhook. With no rules, any request matches.
type Criteria struct {
	registration.MatchResources
	// Path leads to their holder, whose rules are in the field RulesField.
	Path, RulesField string
}

// Mismatch returns the field that keeps a request from matching, or nil. It runs the server's matcher on one field at a
// time.
func (r *Recorder) Mismatch(c Criteria, a admission.Attributes, o admission.ObjectInterfaces) *explain.Skip {
	matcher := matching.NewMatcher(r.Namespaces, nil) // It needs no client, since every namespace is found.
	passes := func(part registration.MatchResources) bool {
		part.MatchPolicy = c.MatchPolicy
		matches, _, _, err := matcher.Matches(a, o, criteria(part))
		return matches || err != nil
	}
	passesRules := func(rules ...rule) bool { return passes(registration.MatchResources{ResourceRules: rules}) }
	skip := func(field, format string, args ...any) *explain.Skip {
		return &explain.Skip{Path: c.Path + "." + field, Why: fmt.Sprintf(format, args...)}
	}

	if !passesRules(c.ResourceRules...) {
		i, field := nearestRule(c.ResourceRules, a, passesRules)
		if field.name == "" {
			return skip(c.RulesField, "no rule matches the request")
		}
		has, _ := json.Marshal(field.has) // It is strings.
		return skip(fmt.Sprintf("%s[%d].%s", c.RulesField, i, field.name), "it has %s, and the request has %q", has, field.requested)
	}
	for i := range c.ExcludeResourceRules {
		if !passes(registration.MatchResources{ExcludeResourceRules: c.ExcludeResourceRules[i : i+1]}) {
			return skip(fmt.Sprintf("excludeResourceRules[%d]", i), "it excludes the request")
		}
	}
	if !passes(registration.MatchResources{NamespaceSelector: c.NamespaceSelector}) {
		set, _ := (&namespace.Matcher{NamespaceLister: r.Namespaces}).GetNamespaceLabels(a) // The matcher has read them.
		return skip("namespaceSelector", "it selects %s, and the namespace has %s", metav1.FormatLabelSelector(c.NamespaceSelector), describeLabels(set))
	}
	if !passes(registration.MatchResources{ObjectSelector: c.ObjectSelector}) {
		var set map[string]string
		if object, err := meta.Accessor(cmp.Or(a.GetObject(), a.GetOldObject())); err == nil {
			set = object.GetLabels()
		}
		has := describeLabels(set)
		if r.copiedSecret {
			has = "other labels"
		}
		return skip("objectSelector", "it selects %s, and the object has %s", metav1.FormatLabelSelector(c.ObjectSelector), has)
	}
	return nil
}

func describeLabels(set labels.Set) string {
	if len(set) == 0 {
		return "no labels"
	}
	return "the labels " + set.String()
}

// ruleField is one field of a rule, beside what a request has in its place.
type ruleField struct {
	name      string
	has       any
	requested string
	// weight is how far from the request a rule is that fails on this field.
	weight int
	// copyTo sets the field in a rule that matches anything else.
	copyTo func(*rule)
}

func fieldsOf(r rule, a admission.Attributes) []ruleField {
	resource, scope := a.GetResource(), registration.NamespacedScope
	if a.GetNamespace() == "" || resource.GroupResource().String() == "namespaces" {
		scope = registration.ClusterScope
	}
	return []ruleField{
		{"resources", r.Resources, path.Join(resource.Resource, a.GetSubresource()), 10, func(to *rule) { to.Resources = r.Resources }},
		{"apiGroups", r.APIGroups, resource.Group, 5, func(to *rule) { to.APIGroups = r.APIGroups }},
		{"operations", r.Operations, string(a.GetOperation()), 1, func(to *rule) { to.Operations = r.Operations }},
		{"apiVersions", r.APIVersions, resource.Version, 1, func(to *rule) { to.APIVersions = r.APIVersions }},
		{"scope", r.Scope, string(scope), 1, func(to *rule) { to.Scope = r.Scope }},
		{"resourceNames", r.ResourceNames, a.GetName(), 1, func(to *rule) { to.ResourceNames = r.ResourceNames }},
	}
}

// nearestRule returns the rule that was most likely meant for a request, and the first of its fields that fails.
func nearestRule(rules []rule, a admission.Attributes, passes func(...rule) bool) (nearest int, failed ruleField) {
	least := math.MaxInt
	for i, r := range rules {
		var first ruleField
		distance := 0
		for _, field := range fieldsOf(r, a) {
			var alone rule
			alone.Operations = []registration.OperationType{registration.OperationAll}
			alone.APIGroups, alone.APIVersions, alone.Resources = []string{"*"}, []string{"*"}, []string{"*/*"}
			if field.copyTo(&alone); passes(alone) {
				continue
			}
			if distance == 0 {
				first = field
			}
			distance += field.weight
		}
		if distance < least {
			nearest, failed, least = i, first, distance
		}
	}
	return nearest, failed
}

// criteria is what the server's matcher takes. A nil selector selects everything.
type criteria registration.MatchResources

func (c criteria) GetMatchResources() registration.MatchResources {
	return registration.MatchResources(c)
}

func (c criteria) GetParsedNamespaceSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(cmp.Or(c.NamespaceSelector, &metav1.LabelSelector{}))
}

func (c criteria) GetParsedObjectSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(cmp.Or(c.ObjectSelector, &metav1.LabelSelector{}))
}

package lint

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

const (
	wildcard      = "*"
	maxConditions = 64
)

func (s *subject) checkMatchResources(match *admissionv1.MatchResources, path *field.Path) {
	oneOf(s, path.Child("matchPolicy"), match.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
	s.checkSelector(match.NamespaceSelector, path.Child("namespaceSelector"))
	s.checkSelector(match.ObjectSelector, path.Child("objectSelector"))
	for i, rule := range match.ResourceRules {
		at := path.Child("resourceRules").Index(i)
		s.checkNamedRule(rule, at)
		s.checkExempt(rule.Rule, at)
		if j := slices.Index(rule.Operations, admissionv1.Delete); j >= 0 && s.mutating() {
			s.refuse(field.Invalid(at.Child("operations").Index(j), admissionv1.Delete, "a deletion cannot be mutated"))
		}
	}
	for i, rule := range match.ExcludeResourceRules {
		s.checkNamedRule(rule, path.Child("excludeResourceRules").Index(i))
	}
}

func (s *subject) checkSelector(selector *metav1.LabelSelector, path *field.Path) {
	s.refuse(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)...)
}

func (s *subject) checkNamedRule(rule admissionv1.NamedRuleWithOperations, path *field.Path) {
	names := distinct{}
	for i, name := range rule.ResourceNames {
		at := path.Child("resourceNames").Index(i)
		s.refuseValue(at, name, content.IsPathSegmentName(name))
		names.add(s, at, name)
	}
	s.checkRule(rule.RuleWithOperations, path)
}

func (s *subject) checkRule(rule admissionv1.RuleWithOperations, path *field.Path) {
	checkWildcardList(s, rule.Operations, path.Child("operations"))
	for i := range rule.Operations {
		oneOf(s, path.Child("operations").Index(i), &rule.Operations[i],
			admissionv1.OperationAll, admissionv1.Connect, admissionv1.Create, admissionv1.Delete, admissionv1.Update)
	}
	checkWildcardList(s, rule.APIGroups, path.Child("apiGroups"))
	checkWildcardList(s, rule.APIVersions, path.Child("apiVersions"))
	if i := slices.Index(rule.APIVersions, ""); i >= 0 {
		s.refuse(field.Required(path.Child("apiVersions").Index(i), ""))
	}
	s.checkResources(rule.Resources, path.Child("resources"))
	oneOf(s, path.Child("scope"), rule.Scope, admissionv1.AllScopes, admissionv1.ClusterScope, admissionv1.NamespacedScope)
}

func checkWildcardList[T ~string](s *subject, values []T, path *field.Path) {
	if len(values) == 0 {
		s.refuse(field.Required(path, ""))
	} else if len(values) > 1 && slices.Contains(values, wildcard) {
		s.refuse(field.Invalid(path, values, "'*' must stand alone"))
	}
}

// checkResources refuses a name that a wildcard covers. As on a server, the order matters: a subresource is
// compared only with what precedes it, and "*" only with the last name that has no subresource.
func (s *subject) checkResources(resources []string, path *field.Path) {
	lastPlain, earlier := "", map[string]bool{}
	for i, entry := range resources {
		resource, subresource, nested := strings.Cut(entry, "/")
		switch {
		case entry == "":
			s.refuse(field.Required(path.Index(i), ""))
		case !nested:
			lastPlain = entry
		case earlier[resource+"/*"] || earlier["*/"+subresource]:
			s.refuse(field.Invalid(path.Index(i), entry, "an earlier wildcard covers it"))
		}
		earlier[entry] = true
	}
	switch {
	case len(resources) == 0:
		s.refuse(field.Required(path, ""))
	case earlier["*/*"] && len(resources) > 1:
		s.refuse(field.Invalid(path, resources, "'*/*' must stand alone"))
	case earlier[wildcard] && lastPlain != wildcard:
		s.refuse(field.Invalid(path, resources, "beside '*', only subresources may be named"))
	}
}

// conditions checks all of match conditions but their CEL, which it returns.
func (s *subject) conditions(conditions []admissionv1.MatchCondition, path *field.Path) []celcheck.Expression {
	if len(conditions) > maxConditions {
		s.refuse(field.TooMany(path, len(conditions), maxConditions))
	}
	var expressions []celcheck.Expression
	names := distinct{}
	for i, condition := range conditions {
		at := path.Index(i)
		if condition.Name == "" {
			s.refuse(field.Required(at.Child("name"), ""))
		} else {
			s.refuseValue(at.Child("name"), condition.Name, content.IsLabelKey(condition.Name))
		}
		names.add(s, at.Child("name"), condition.Name)
		expressions = append(expressions, s.expression(celcheck.Condition, condition.Expression, at.Child("expression")))
	}
	return expressions
}

// checkExempt finds resources that a rule names although no request for them reaches it.
func (s *subject) checkExempt(rule admissionv1.Rule, path *field.Path) {
	isWebhook := s.webhooks != nil
	for i, entry := range rule.Resources {
		resource, _, _ := strings.Cut(entry, "/")
		group, reason := exemption(resource, isWebhook)
		if resource == wildcard && isWebhook && slices.Equal(rule.APIGroups, []string{admissionv1.GroupName}) {
			group, reason = admissionv1.GroupName, "no webhook is called for any kind in "+admissionv1.GroupName
		}
		if reason != "" && (slices.Contains(rule.APIGroups, group) || slices.Contains(rule.APIGroups, wildcard)) {
			s.report(neverMatches, path.Child("resources").Index(i).String(), fmt.Sprintf("%q is exempt: %s", entry, reason))
		}
	}
}

func exemption(resource string, isWebhook bool) (group, reason string) {
	reason, ofReviews := "no policy is evaluated for it", "no policy is evaluated for it"
	if isWebhook {
		reason, ofReviews = "no webhook is called for it", "from Kubernetes 1.37, no webhook is called for it"
	}
	switch resource {
	case "validatingwebhookconfigurations", "mutatingwebhookconfigurations":
		if isWebhook {
			return admissionv1.GroupName, reason + ", though a policy can match it"
		}
	case "validatingadmissionpolicies", "validatingadmissionpolicybindings",
		"mutatingadmissionpolicies", "mutatingadmissionpolicybindings":
		return admissionv1.GroupName, reason
	case "tokenreviews", "selfsubjectreviews":
		return "authentication.k8s.io", ofReviews
	case "subjectaccessreviews", "localsubjectaccessreviews", "selfsubjectaccessreviews", "selfsubjectrulesreviews":
		return "authorization.k8s.io", ofReviews
	}
	return "", ""
}

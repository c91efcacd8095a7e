package lint

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const wildcard = "*"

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
			s.advise(neverMatches, path.Child("resources").Index(i).String(), fmt.Sprintf(
				"%q is exempt: %s. The rule enforces nothing there. Remove it, and restrict that kind with RBAC.", entry, reason))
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

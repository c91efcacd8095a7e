package lint

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// renewalSeconds is how long a leader waits for one renewal of its lease: half of the default renew deadline.
const renewalSeconds = 5

// checkLockout asks whether the webhook would be called for requests that must work while it is down.
func (s *subject) checkLockout(w *world, hook *webhook, path string) {
	filters := []string{path + ".namespaceSelector", path + ".objectSelector", path + ".matchConditions"}
	if len(hook.Rules) == 0 || !s.knows(path+".rules") || !s.knows(filters...) {
		return
	}
	if *hook.FailurePolicy == admissionv1.Fail && s.knows(path+".failurePolicy") {
		s.checkOwnPods(w, hook, path)
		s.checkSystem(w, hook, path)
	}
	timeout := *hook.TimeoutSeconds
	if timeout > renewalSeconds && s.knows(path+".timeoutSeconds") && leaderRenewal(w).calls(hook) {
		s.report(longTimeout, path+".timeoutSeconds", fmt.Sprintf(
			"The webhook may hold up leases in kube-system for %d s, and a leader waits %d s to renew its own", timeout, renewalSeconds))
	}
}

func (s *subject) checkOwnPods(w *world, hook *webhook, path string) {
	service := hook.ClientConfig.Service
	if service == nil || service.Namespace == "" {
		return
	}
	namespace, seen := w.namespaceLabels(service.Namespace)
	// Its owner may well have labelled the namespace to exclude it, and a lone object cannot show that.
	namespace.complete = namespace.complete && !w.alone
	for _, pods := range w.behind(service.Namespace, service.Name) {
		requests := podStart(service.Namespace, namespace, pods)
		if slices.ContainsFunc(requests, func(r request) bool { return r.calls(hook) }) {
			s.report(lockoutSelf, path, fmt.Sprintf("The webhook %q fails closed, and matches the pods behind its own Service %s/%s%s",
				hook.Name, service.Namespace, service.Name, assumption(hook.NamespaceSelector, seen)))
			return
		}
	}
}

func (s *subject) checkSystem(w *world, hook *webhook, path string) {
	var hit []string
	for _, r := range systemRequests(w) {
		if !slices.Contains(hit, r.subject()) && r.calls(hook) {
			hit = append(hit, r.subject())
		}
	}
	if len(hit) > 0 {
		_, seen := w.namespaceLabels(metav1.NamespaceSystem)
		s.report(lockoutSystem, path, fmt.Sprintf("The webhook %q fails closed, and matches %s%s",
			hook.Name, join(hit), assumption(hook.NamespaceSelector, seen)))
	}
}

// assumption says so when a finding rests on the labels of a namespace that is not in sight.
func assumption(selector *metav1.LabelSelector, seen bool) string {
	if seen || selector == nil {
		return ""
	}
	for _, requirement := range selector.MatchExpressions {
		if requirement.Key != namespaceNameLabel {
			return fmt.Sprintf(", unless the label %s excludes the namespace", requirement.Key)
		}
	}
	return ""
}

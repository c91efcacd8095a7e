package lint

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// renewalSeconds is how long a leader waits for one renewal of its lease: half of the default renew deadline.
const renewalSeconds = 5

// checkLockout asks whether the webhook would be called for requests that must work while it is down.
func (s *subject) checkLockout(w *world, hook *webhook, path string) {
	if !s.knowsMatching(hook, path) {
		return
	}
	if s.failsClosed(hook, path) {
		s.checkOwnPods(w, hook, path)
		s.checkSystem(w, hook, path)
	}
	timeout := *hook.TimeoutSeconds
	if timeout > renewalSeconds && s.knows(path+".timeoutSeconds") && leaderRenewal(w).calls(hook) {
		s.report(longTimeout, path+".timeoutSeconds", fmt.Sprintf(
			"The webhook may hold up leases in kube-system for %d s, and a leader waits %d s to renew its own", timeout, renewalSeconds))
	}
}

func (s *subject) knowsMatching(hook *webhook, path string) bool {
	return len(hook.Rules) > 0 && s.knows(path+".rules", path+".namespaceSelector", path+".objectSelector", path+".matchConditions")
}

func (s *subject) failsClosed(hook *webhook, path string) bool {
	return *hook.FailurePolicy == admissionv1.Fail && s.knows(path+".failurePolicy")
}

// blocks returns the first of the requests that start a Service's pods for which a webhook is surely called.
func (w *world) blocks(hook *webhook, service serviceName, basic bool) (r request, found bool) {
	namespace, _ := w.namespaceLabels(service.namespace)
	// The namespace may have a label that excludes it, which cannot be known when one object is linted alone.
	namespace.complete = namespace.complete && !w.alone
	var pods, others []request
	for _, b := range w.backendsOf(service) {
		if pods = append(pods, podStart(service.namespace, namespace, b.pods)...); !basic {
			others = append(others, backendStart(service.namespace, namespace, b)...)
		}
	}
	for _, r := range append(pods, others...) {
		if r.calls(hook) {
			return r, true
		}
	}
	return request{}, false
}

// backendPart names what a request of [world.blocks] is for.
func (r request) backendPart() string {
	if r.resource == "pods" {
		return "the pods"
	}
	return "the " + r.kind + "s"
}

// consequence says what follows if a webhook is needed for a request of its own backend.
func (r request) consequence() string {
	switch r.kind {
	case "ReplicaSet":
		return "Once its pods are down, their Deployment can neither roll out a fix nor scale up."
	case "EndpointSlice":
		return "Once its pods are down, the Service never learns of new ones."
	}
	return ruleNamed(lockoutSelf).Consequence
}

func (s *subject) checkOwnPods(w *world, hook *webhook, path string) {
	service, named := serviceOf(hook)
	if !named {
		return
	}
	if r, found := w.blocks(hook, service, s.basic); found {
		_, seen := w.namespaceLabels(service.namespace)
		s.advise(lockoutSelf, path, fmt.Sprintf("The webhook %q fails closed, and matches %s behind its own Service %s%s. %s %s",
			hook.Name, r.backendPart(), service, labelCaveat(hook.NamespaceSelector, seen), r.consequence(), ruleNamed(lockoutSelf).Fix))
	}
}

func (s *subject) checkSystem(w *world, hook *webhook, path string) {
	requests := systemRequests(w)
	if !s.basic {
		requests = append(requests, maintenanceRequests(w)...)
	}
	var hit []string
	seen := true
	for _, r := range requests {
		if !slices.Contains(hit, r.subject()) && r.calls(hook) {
			_, isGiven := w.namespaceLabels(cmp.Or(r.namespace, metav1.NamespaceSystem))
			hit, seen = append(hit, r.subject()), seen && (isGiven || r.namespace == leaseNamespace)
		}
	}
	if len(hit) > 0 {
		s.report(lockoutSystem, path, fmt.Sprintf("The webhook %q fails closed, and matches %s%s",
			hook.Name, join(hit), labelCaveat(hook.NamespaceSelector, seen)))
	}
}

// labelCaveat returns a clause for a finding that depends on the labels of a namespace that was not given, or "".
func labelCaveat(selector *metav1.LabelSelector, seen bool) string {
	if seen || selector == nil {
		return ""
	}
	for _, requirement := range selector.MatchExpressions {
		if requirement.Key != core.LabelMetadataName {
			return fmt.Sprintf(", unless the label %s excludes the namespace", requirement.Key)
		}
	}
	return ""
}

package lint

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

// request is one that the cluster's own components make. All are for v1 resources.
type request struct {
	operation                    admission.Operation
	group, resource, subresource string
	kind, namespace              string
	namespaceLabels, labels      labelSet
	user                         string
	// name may be empty. workload is the one whose pod this is, if that was given.
	name     string
	workload *subject
}

const (
	kubelet           = "system:node:node"
	controllerManager = "system:kube-controller-manager"
	leaseGroup        = "coordination.k8s.io"
	leaseNamespace    = "kube-node-lease"
)

var unlabelled = labelSet{complete: true}

func controller(name string) string {
	return serviceaccount.MakeUsername(metav1.NamespaceSystem, name)
}

// podStart returns what it takes to start a pod: creating it, and binding it to a node.
func podStart(namespace string, namespaceLabels, labels labelSet) []request {
	create := request{
		operation: admission.Create, resource: "pods", kind: "Pod", namespace: namespace,
		namespaceLabels: namespaceLabels, labels: labels, user: controller("replicaset-controller"),
	}
	bind := create
	bind.subresource, bind.kind, bind.labels, bind.user = "binding", "Binding", unlabelled, "system:kube-scheduler"
	return []request{create, bind}
}

func leaseRenewal(w *world, namespace, user string) request {
	labels, _ := w.namespaceLabels(namespace)
	return request{
		operation: admission.Update, group: leaseGroup, resource: "leases", kind: "Lease", namespace: namespace,
		namespaceLabels: labels, labels: unlabelled, user: user,
	}
}

func leaderRenewal(w *world) request {
	renewal := leaseRenewal(w, metav1.NamespaceSystem, controllerManager)
	renewal.name = "kube-controller-manager"
	return renewal
}

// backendStart returns what else it takes to put the pods of a Deployment behind a Service.
func backendStart(namespace string, namespaceLabels labelSet, b backend) (requests []request) {
	slice := request{group: "discovery.k8s.io", resource: "endpointslices", kind: "EndpointSlice", labels: b.service, user: controller("endpointslice-controller")}
	set := request{group: "apps", resource: "replicasets", kind: "ReplicaSet", labels: b.pods, user: controller("deployment-controller")}
	for _, r := range []request{set, slice} {
		if r.kind == "ReplicaSet" && b.kind != "Deployment" {
			continue
		}
		r.namespace, r.namespaceLabels = namespace, namespaceLabels
		for _, r.operation = range []admission.Operation{admission.Create, admission.Update} {
			requests = append(requests, r)
		}
	}
	return requests
}

// maintenanceRequests returns what else the cluster needs in kube-system, and the start of each node-critical workload.
func maintenanceRequests(w *world) (requests []request) {
	labels, _ := w.namespaceLabels(metav1.NamespaceSystem)
	for _, r := range []request{
		{operation: admission.Create, resource: "configmaps", kind: "ConfigMap", name: "kube-root-ca.crt", user: controller("root-ca-cert-publisher")},
		{operation: admission.Update, resource: "configmaps", kind: "ConfigMap", name: "kube-root-ca.crt", user: controller("root-ca-cert-publisher")},
		{operation: admission.Create, resource: "secrets", kind: "Secret", user: controllerManager},
		{operation: admission.Update, resource: "secrets", kind: "Secret", user: controllerManager},
		{operation: admission.Create, resource: "serviceaccounts", subresource: "token", kind: "TokenRequest", user: controllerManager},
		{operation: admission.Update, resource: "pods", subresource: "status", kind: "Pod", user: kubelet},
	} {
		r.namespace, r.namespaceLabels, r.labels = metav1.NamespaceSystem, labels, unlabelled
		requests = append(requests, r)
	}
	for _, group := range w.critical {
		labels, _ := w.namespaceLabels(group.owner.namespace())
		for _, r := range podStart(group.owner.namespace(), labels, group.labels) {
			if r.workload = group.owner; r.subresource == "" && group.owner.Kind == "DaemonSet" {
				r.user = controller("daemon-set-controller")
			}
			requests = append(requests, r)
		}
	}
	return requests
}

func systemRequests(w *world) []request {
	labels, _ := w.namespaceLabels(metav1.NamespaceSystem)
	node := request{resource: "nodes", kind: "Node", labels: unlabelled, user: kubelet}
	pod := podStart(metav1.NamespaceSystem, labels, unlabelled)
	var requests []request
	for _, r := range []request{node, leaderRenewal(w), leaseRenewal(w, leaseNamespace, kubelet), pod[0]} {
		for _, r.operation = range []admission.Operation{admission.Create, admission.Update} {
			requests = append(requests, r)
		}
	}
	node.operation, node.subresource = admission.Update, "status"
	return append(requests, node, pod[1])
}

func (r request) subject() string {
	switch {
	case r.workload != nil:
		return fmt.Sprintf("the node-critical pods of %s %s/%s", r.workload.Kind, r.namespace, r.workload.meta.Name)
	case r.namespace == "":
		return r.resource
	case r.subresource != "" && r.subresource != "binding":
		return r.resource + "/" + r.subresource + " in " + r.namespace
	}
	return r.resource + " in " + r.namespace
}

// calls reports whether the request surely reaches the webhook.
func (r request) calls(hook *webhook) bool {
	resource := schema.GroupVersionResource{Group: r.group, Version: v1, Resource: r.resource}
	attributes := admission.NewAttributesRecord(nil, nil, resource.GroupVersion().WithKind(r.kind),
		r.namespace, "", resource, r.subresource, r.operation, nil, false, nil)
	matches := func(rule admissionv1.RuleWithOperations) bool {
		return (&rules.Matcher{Rule: rule, Attr: attributes}).Matches()
	}
	return slices.ContainsFunc(hook.Rules, matches) &&
		(r.namespace == "" || r.namespaceLabels.match(hook.NamespaceSelector) == yes) &&
		r.labels.match(hook.ObjectSelector) == yes &&
		!slices.ContainsFunc(hook.MatchConditions, r.mayFail)
}

func (r request) mayFail(condition admissionv1.MatchCondition) bool {
	// Of pods whose workload was not given, only the namespace is known.
	if !r.labels.complete && strings.Contains(strings.ReplaceAll(condition.Expression, "object.metadata.namespace", ""), "object.") {
		return true
	}
	return !celcheck.Holds(condition.Expression, r.variables())
}

// variables returns what a match condition sees.
func (r request) variables() map[string]any {
	kind := map[string]any{"group": r.group, "version": v1, "kind": r.kind}
	resource := map[string]any{"group": r.group, "version": v1, "resource": r.resource}
	object := map[string]any{
		"kind":     r.kind,
		"metadata": map[string]any{"namespace": r.namespace, "labels": map[string]string(r.labels.values)},
	}
	return map[string]any{
		"object": object,
		"request": map[string]any{
			"kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
			"subResource": r.subresource, "namespace": r.namespace, "operation": string(r.operation), "dryRun": false,
			"userInfo": map[string]any{"username": r.user, "groups": r.groups()},
		},
	}
}

func (r request) groups() []string {
	groups := []string{"system:authenticated"}
	if r.user == kubelet {
		groups = append(groups, "system:nodes")
	} else if strings.HasPrefix(r.user, "system:serviceaccount:") {
		groups = append(groups, "system:serviceaccounts", "system:serviceaccounts:kube-system")
	}
	return groups
}

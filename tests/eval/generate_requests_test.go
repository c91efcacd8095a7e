package eval

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

func (g generator) objects(t *testing.T, prefix string, each int) []object {
	var objects []object
	for _, kind := range generatedKinds {
		for i := range each {
			objects = append(objects, parseOne(t, g.object(kind, g.namespace(), fmt.Sprintf("%s-%d", prefix, i))))
		}
	}
	return objects
}

// requests create new objects, and update and delete the stored ones.
func (g generator) requests(t *testing.T, stored []object) (requests []admission.Request) {
	for _, o := range g.objects(t, "new", 5) {
		requests = append(requests, admission.Request{Operation: admission.Create, Object: o})
	}
	for _, o := range stored {
		old := clone(o)
		changed := clone(parseOne(t, g.object(old.GetKind(), strconv.Quote(old.GetNamespace()), old.GetName())))
		if old.GetKind() == "Pod" || old.GetKind() == "Service" { // Little of these can change.
			changed.Object["spec"] = clone(o).Object["spec"]
		}
		changed.SetAPIVersion(old.GetAPIVersion())
		changed.SetResourceVersion(old.GetResourceVersion())
		requests = append(requests, admission.Request{Operation: admission.Update, Object: changed.Object, OldObject: o},
			admission.Request{Operation: admission.Delete, OldObject: o})
	}
	return requests
}

// moreParents have subresources that the generated kinds lack, or are in a namespace that limits them.
const moreParents = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: shop}}
---
{apiVersion: v1, kind: Node, metadata: {name: worker, labels: {topology.kubernetes.io/zone: north}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: guarded, namespace: vault}, spec: {containers: [{name: c0, image: app}]}}
---
{apiVersion: v1, kind: ReplicationController, metadata: {name: old, namespace: lab}, spec: {template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c0, image: app}]}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}, spec: {selector: {matchExpressions: [{key: a, operator: Exists}]},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c0, image: app}]}}}}`

// requestChecks tell apart the requests to subresources.
var requestChecks = []string{
	"request.subResource in ['status', 'exec', 'eviction', 'token']", "request.kind.kind == O.kind", "request.resource.resource == 'pods'",
	"request.kind.group == request.resource.group", "request.requestSubResource == ''", "oldObject != null", "request.operation == 'CONNECT' || request.options.kind == 'CreateOptions'",
}

var subresourceTargets = []target{
	{
		"apiGroups: ['*'], apiVersions: [v1], resources: ['*/scale']",
		[]string{"O.spec.replicas <= MAX", "O.spec.replicas >= oldObject.spec.replicas", "O.status.selector == 'a=b'"},
		[]string{jsonPatch("JSONPatch{op: 'add', path: '/spec/replicas', value: MAX - 2}")},
	},
	{
		"apiGroups: ['*'], apiVersions: [v1], resources: ['*/status', namespaces/finalize]",
		[]string{"O.status == oldObject.status", "O.spec == oldObject.spec", "O.metadata.generation == oldObject.metadata.generation"},
		[]string{jsonPatch("JSONPatch{op: 'remove', path: '/status'}")},
	},
	{
		"apiGroups: [''], apiVersions: [v1], resources: [pods/ephemeralcontainers, pods/resize]",
		append(containerChecks("O.spec"), "O.spec.ephemeralContainers.all(c, c.imagePullPolicy != 'Always')", "O.spec.containers == oldObject.spec.containers"),
		[]string{jsonPatch("JSONPatch{op: 'replace', path: '/spec/ephemeralContainers/0/image', value: 'shell:1'}")},
	},
	{
		"apiGroups: [''], apiVersions: [v1], resources: [pods/eviction, pods/binding, serviceaccounts/token]",
		[]string{"has(O.deleteOptions)", "O.target.name == 'worker'", "O.spec.expirationSeconds <= 3600"}, nil,
	},
	{
		"apiGroups: [''], apiVersions: [v1], resources: [pods/exec, pods/attach, pods/portforward, '*/proxy']",
		[]string{"O.?command.orValue([]) != ['sh']", "!has(O.tty)", "O.container == 'c0'", "80 in O.ports", "O.?path.orValue('') != '/metrics'"}, nil,
	},
	{"apiGroups: [''], apiVersions: [v1], resources: [pods/*, serviceaccounts/*]", requestChecks, nil},
	{"apiGroups: ['', apps], apiVersions: ['*'], resources: ['*/*']", requestChecks, nil},
}

// subresourceRequests go to each subresource of each stored object.
func (g generator) subresourceRequests(t *testing.T, stored []object) (requests []admission.Request) {
	for _, o := range stored {
		old := clone(o)
		add := func(operation admission.Operation, subresource string, body object) {
			requests = append(requests, admission.Request{Operation: operation, Subresource: subresource, Object: body, OldObject: o})
		}
		send := func(operation admission.Operation, subresource, version, kind, fields string) {
			add(operation, subresource, parseOne(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, %s}",
				version, kind, old.GetName(), old.GetNamespace(), fields)))
		}
		connect := func(subresource, kind, options string) {
			add(admission.Connect, subresource, parseOne(t, fmt.Sprintf("{apiVersion: v1, kind: %sOptions, %s}", kind, options)))
		}
		// change also changes the labels, which most subresources ignore.
		change := func(subresource, value string, path ...string) {
			changed := clone(o)
			require.NoError(t, unstructured.SetNestedField(changed.Object, parseOne(t, "{apiVersion: v1, kind: Value, is: "+value+"}")["is"], path...))
			require.NoError(t, unstructured.SetNestedField(changed.Object, g.pick("web", "db"), "metadata", "labels", "app"))
			add(admission.Update, subresource, changed.Object)
		}
		switch kind := old.GetKind(); kind {
		case "Pod":
			change("status", g.pick("Running", "Failed"), "status", "phase")
			change("ephemeralcontainers", "[{"+g.maybe(3, "securityContext: {privileged: true}", "ports: [{containerPort: 80}]")+"name: debug, image: shell}]", "spec", "ephemeralContainers")
			add(admission.Update, "resize", resized(o, g.pick("600m", "3")))
			send(admission.Create, "eviction", "policy/v1", "Eviction", g.maybe(2, "deleteOptions: {gracePeriodSeconds: 0, dryRun: [All]}"))
			send(admission.Create, "binding", "v1", "Binding", "target: {name: "+g.pick("worker", "other")+"}")
			connect("exec", "PodExec", g.maybe(2, "tty: true")+"stdout: true, container: c0, command: "+g.pick("[sh]", "[ls, /]"))
			connect("attach", "PodAttach", g.maybe(2, "container: c0")+"stdin: true")
			connect("portforward", "PodPortForward", "ports: ["+g.pick("80", "443")+"]")
			connect("proxy", "PodProxy", "path: "+g.pick("/metrics", "/healthz"))
		case "Deployment", "StatefulSet", "ReplicationController", "Octopus":
			change("status", g.pick("1", "4"), "status", "replicas")
			send(admission.Update, "scale", "autoscaling/v1", "Scale", "spec: {replicas: "+g.pick("1", "2", "3", "9", "-1")+"}")
		case "Service", "Node":
			connect("proxy", kind+"Proxy", "path: /metrics")
		case "Namespace":
			change("status", g.pick("Active", "Active", "Terminating"), "status", "phase")
			change("finalize", g.pick("[]", "[example.com/keep]"), "spec", "finalizers")
		case "ServiceAccount":
			send(admission.Create, "token", "authentication.k8s.io/v1", "TokenRequest", "spec: {"+g.maybe(2, "audiences: [vault]", "expirationSeconds: 7200", "expirationSeconds: 5")+"}")
		}
	}
	return requests
}

// resized returns a pod whose first container has another CPU limit.
func resized(pod object, cpu string) object {
	changed := clone(pod).Object
	container := changed["spec"].(object)["containers"].([]any)[0].(object)
	container["resources"].(object)["limits"] = object{"cpu": cpu}
	return changed
}

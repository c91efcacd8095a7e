package eval

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes objects and policies in YAML's flow style.
type generator struct {
	*rand.Rand
	// reckless objects may be ones that a server refuses even with no policy.
	reckless bool
}

func newGenerator(seed int) generator {
	return generator{Rand: rand.New(rand.NewPCG(uint64(seed), 7))}
}

func (g generator) pick(choices ...string) string {
	return choices[g.IntN(len(choices))]
}

// maybe returns one of the fields, with its comma, one time in n.
func (g generator) maybe(n int, fields ...string) string {
	if g.IntN(n) > 0 {
		return ""
	}
	return g.pick(fields...) + ", "
}

// risk is maybe, for a reckless generator alone.
func (g generator) risk(n int, fields ...string) string {
	if !g.reckless {
		return ""
	}
	return g.maybe(n, fields...)
}

// some joins between one and most results of a function.
func (g generator) some(most int, each func(int) string) string {
	var parts []string
	for i := range 1 + g.IntN(most) {
		parts = append(parts, each(i))
	}
	return strings.Join(parts, ", ")
}

var generatedKinds = []string{"Pod", "Deployment", "Service", "Secret", "Octopus", "ClusterRole", "Namespace"}

func (g generator) namespace() string {
	if g.reckless && g.IntN(3) == 0 {
		return "vault"
	}
	return g.pick("shop", "lab", "default")
}

func (g generator) labels() string {
	return "{" + g.maybe(2, "app: web", "app: db") + g.maybe(2, "env: prod", "env: dev") + g.risk(30, "note: not a label") + "}"
}

func (g generator) object(kind, namespace, name string) string {
	metadata := fmt.Sprintf("kind: %s, metadata: {name: %s, namespace: %s, labels: %s}", kind, name, namespace, g.labels())
	replicas := g.maybe(2, "replicas: 1", "replicas: 3", "replicas: 5")
	switch kind {
	case "Pod":
		return fmt.Sprintf("{apiVersion: v1, %s, spec: {%s%s}}", metadata, g.maybe(4, "restartPolicy: Never"), g.podSpec())
	case "Deployment":
		return fmt.Sprintf("{apiVersion: apps/v1, %s, spec: {%sselector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}}}",
			metadata, replicas+g.maybe(3, "strategy: {type: Recreate}"), g.podSpec())
	case "Service":
		return fmt.Sprintf("{apiVersion: v1, %s, spec: {%sports: [{%sport: 80}]}}", metadata, g.maybe(2, "type: NodePort", "type: LoadBalancer"), g.maybe(2, "targetPort: 8080", "protocol: UDP"))
	case "Secret":
		return fmt.Sprintf("{apiVersion: v1, %s, stringData: {%s: x}}", metadata, g.pick("word", "number"))
	case "Octopus":
		return fmt.Sprintf("{apiVersion: example.com/%s, %s, spec: {%s}}", g.pick("v1", "v1beta1"), metadata, replicas+g.maybe(2, "mood: wild", "arms: [{name: first}]"))
	case "ClusterRole":
		return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, %s}", metadata)
	}
	return fmt.Sprintf("{apiVersion: v1, %s}", metadata)
}

func (g generator) podSpec() string {
	return g.maybe(4, "priorityClassName: urgent", "runtimeClassName: sandbox") + g.risk(4, "hostNetwork: true", "hostPID: true", "dnsPolicy: None") +
		g.risk(5, "priority: 7") + "containers: [" + g.some(2, func(i int) string {
		return fmt.Sprintf("{name: c%d, %simage: '%s'}", i, g.maybe(2, "resources: {limits: {cpu: 0.5}}", "resources: {limits: {cpu: 2}}")+
			g.risk(8, "securityContext: {privileged: true}", "securityContext: {capabilities: {add: [NET_ADMIN]}}")+
			g.maybe(3, "imagePullPolicy: Never", "readinessProbe: {httpGet: {port: 80}}"), g.pick("app", "app:1", "example.com/app:latest", "example.com/app:2"))
	}) + "]"
}

// target is a kind, and what can be said about its objects. In the expressions, O is the object.
type target struct {
	rule      string
	checks    []string
	mutations []string
}

func (g generator) target(among []target) target {
	return among[g.IntN(len(among))]
}

func apply(expression string) string {
	return fmt.Sprintf("{patchType: ApplyConfiguration, applyConfiguration: {expression: %q}}", expression)
}

func jsonPatch(operations string) string {
	return fmt.Sprintf("{patchType: JSONPatch, jsonPatch: {expression: %q}}", "["+operations+"]")
}

func containerChecks(spec string) []string {
	var checks []string
	for _, check := range []string{
		"c.imagePullPolicy != 'Always'", "c.image.startsWith('example.com/')", "c.name != 'sidecar' || has(c.volumeMounts)",
		"!quantity(c.resources.limits.cpu).isGreaterThan(quantity('1'))", "c.resources.?requests.cpu.orValue('') != '500m'",
		"c.?readinessProbe.periodSeconds.orValue(0) != 10",
	} {
		checks = append(checks, fmt.Sprintf("%s.containers.all(c, %s)", spec, check))
	}
	return append(checks, spec+".restartPolicy == 'Always'", "size("+spec+".containers) == 1", "has("+spec+".volumes)")
}

var targets = []target{
	{
		"apiGroups: [''], apiVersions: [v1], resources: [pods]",
		append(containerChecks("O.spec"), "O.spec.priority == 0", "size(O.spec.tolerations) == 2", "O.status.qosClass != 'BestEffort'"),
		[]string{
			apply("Object{spec: Object.spec{containers: [Object.spec.containers{name: 'sidecar', image: 'proxy'}]}}"),
			apply("Object{spec: Object.spec{priorityClassName: 'urgent'}}"),
			apply("Object{spec: Object.spec{hostIPC: true}}"),
			jsonPatch("JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: 'example.com/' + object.spec.containers[0].image}"),
		},
	},
	{
		"apiGroups: [apps], apiVersions: ['*'], resources: [deployments]",
		append(containerChecks("O.spec.template.spec"), "O.spec.replicas <= MAX", "O.spec.strategy.rollingUpdate.maxSurge == '25%'",
			"oldObject == null || O.spec.replicas >= oldObject.spec.replicas", "O.metadata.generation == 1"),
		[]string{
			apply("Object{spec: Object.spec{replicas: MAX}}"),
			apply("Object{spec: Object.spec{template: Object.spec.template{spec: Object.spec.template.spec{containers: [Object.spec.template.spec.containers{name: 'sidecar', image: 'proxy:1'}]}}}}"),
			jsonPatch("JSONPatch{op: 'test', path: '/spec/replicas', value: 1}, JSONPatch{op: 'replace', path: '/spec/replicas', value: 4}"),
			jsonPatch("JSONPatch{op: 'remove', path: '/spec/strategy'}"),
			jsonPatch("JSONPatch{op: 'replace', path: '/spec/selector/matchLabels/a', value: 'c'}"),
		},
	},
	{
		"apiGroups: [''], apiVersions: [v1], resources: [services]",
		[]string{"O.spec.type == 'ClusterIP'", "O.spec.ports.all(p, p.targetPort == p.port)", "O.spec.ports[0].protocol == 'TCP'", "has(O.spec.externalTrafficPolicy)"},
		[]string{apply("Object{spec: Object.spec{sessionAffinity: 'ClientIP'}}")},
	},
	{"apiGroups: [''], apiVersions: [v1], resources: [secrets]", []string{"'word' in O.data", "O.type != 'Opaque'"}, nil},
	{
		"apiGroups: [example.com], apiVersions: [v1], resources: [octopi]",
		[]string{"O.spec.replicas <= MAX", "O.spec.mood == 'calm'", "O.spec.arms.all(a, a.suckers == 240)", "request.kind.version == request.requestKind.version"},
		[]string{apply("Object{spec: Object.spec{arms: [Object.spec.arms{name: 'extra'}]}}"), jsonPatch("JSONPatch{op: 'remove', path: '/spec/mood'}")},
	},
	{"apiGroups: [example.com], apiVersions: [v1alpha1], resources: [octopi]", []string{"O.spec.replicas <= MAX"}, nil},
	{"apiGroups: ['', rbac.authorization.k8s.io], apiVersions: [v1], resources: [namespaces, clusterroles]", nil, nil},
	{"apiGroups: ['', apps, example.com, rbac.authorization.k8s.io], apiVersions: ['*'], resources: ['*']", nil, nil},
}

var (
	anyChecks = []string{
		"O.metadata.?labels.app.orValue('') != 'db'", "O.metadata.labels.env == 'prod'", "size(O.metadata.?labels.orValue({})) < MAX",
		"!has(O.metadata.annotations)", "request.userInfo.username != 'bob'", "'dev' in request.userInfo.groups", "request.operation != 'DELETE'",
		"!request.name.endsWith('-1')", "has(request.namespace)", "oldObject == null || object == null || object.metadata.?labels == oldObject.metadata.?labels",
	}
	userChecks = []string{
		"request.userInfo.uid != 'uid-of-bob'", "request.userInfo.extra['example.com/team'][0] == 'shop'", "has(request.userInfo.extra)",
		"authorizer.requestResource.check('get').allowed()", "authorizer.group('example.com').resource('hosts').namespace('shop').check('use').allowed()",
		"authorizer.serviceAccount('kube-system', 'job-controller').group('').resource('pods').check(request.operation.lowerAscii()).allowed()",
	}
	namespaceChecks = []string{"namespaceObject == null || namespaceObject.metadata.labels.?env.orValue('') != 'dev'", "size(namespaceObject.metadata.labels) > 1"}
	anyMutations    = []string{
		apply("Object{metadata: Object.metadata{labels: {'app': 'db'}}}"),
		apply("Object{metadata: Object.metadata{labels: {'by': request.userInfo.username}}}"),
		// With IfNeeded, this one sees the label that another policy adds, whichever runs first.
		apply("Object{metadata: Object.metadata{annotations: {'seen': object.metadata.?labels.app.orValue('none')}}}"),
		jsonPatch("JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('example.com/max'), value: string(MAX)}"),
	}
)

// selectors never select the probe by which a test learns that its policies are in effect. Those for subresources
// mostly have no objectSelector, since none matches a connection.
func (g generator) selectors(t target) string {
	objectSelector := "objectSelector: {matchExpressions: [" + g.maybe(4, "{key: app, operator: In, values: [web]}", "{key: app, operator: NotIn, values: [db]}") +
		"{key: probe, operator: DoesNotExist}]}, "
	if strings.Contains(t.rule, "/") && g.IntN(4) > 0 {
		objectSelector = ""
	}
	return objectSelector +
		g.maybe(4, "namespaceSelector: {matchLabels: {env: prod}}", "namespaceSelector: {matchExpressions: [{key: env, operator: Exists}]}",
			"namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default]}]}") +
		g.maybe(4, "matchPolicy: Exact")
}

func (g generator) rule(t target, operations ...string) string {
	return fmt.Sprintf("{%s%s, operations: [%s]}", g.maybe(6, "scope: Namespaced", "scope: Cluster"), t.rule, g.pick(operations...))
}

var everyOperation = []string{"'*'", "'*'", "CREATE, UPDATE", "CREATE, CONNECT", "UPDATE, DELETE"}

// conditions are about the new object, or the old one if that is all there is.
func (g generator) conditions() string {
	check := strings.NewReplacer("O.", "(object == null ? oldObject : object).", "MAX", "2").Replace(g.pick(anyChecks...))
	return g.maybe(4, fmt.Sprintf("matchConditions: [{name: only, expression: %q}]", check)) + g.maybe(3, "failurePolicy: Ignore")
}

// params returns a policy's paramKind, the expression for its limit, and a function that writes a binding's paramRef.
func (g generator) params(refs ...string) (paramKind, limit string, paramRef func() string) {
	kind := g.pick("", "", "apiVersion: v1, kind: ConfigMap", "apiVersion: example.com/v1, kind: Limit")
	if kind == "" {
		return "", "2", func() string { return "" }
	}
	return "paramKind: {" + kind + "}, ", "int(params.data.max)", func() string {
		namespace := ""
		if strings.HasSuffix(kind, "ConfigMap") {
			namespace = g.maybe(2, "namespace: shop")
		}
		return fmt.Sprintf("paramRef: {%s%s, parameterNotFoundAction: %s}, ", namespace, g.pick(refs...), g.pick("Allow", "Allow", "Deny"))
	}
}

func registered(version, kind, name, body string) string {
	return fmt.Sprintf("{apiVersion: admissionregistration.k8s.io/%s, kind: %s, metadata: {name: %s}, %s}\n---\n", version, kind, name, body)
}

func (g generator) validatingPolicy(name string, t target) string {
	paramKind, limit, paramRef := g.params("name: low", "name: high", "selector: {matchLabels: {tier: gold}}", "selector: {}", "name: absent")
	validations := g.some(2, func(i int) string {
		check := g.pick(slices.Concat(t.checks, t.checks, t.checks, anyChecks, userChecks, namespaceChecks)...)
		return fmt.Sprintf("{%sexpression: %q}", g.maybe(2, fmt.Sprintf("message: check %d", i), `messageExpression: "'not ' + variables.o.metadata.name"`)+g.maybe(4, "reason: Forbidden"),
			strings.NewReplacer("O.", "variables.o.", "MAX", limit).Replace(check))
	})
	text := registered("v1", "ValidatingAdmissionPolicy", name, fmt.Sprintf(
		`spec: {%svariables: [{name: o, expression: "object == null ? oldObject : object"}], matchConstraints: {%sresourceRules: [%s]}, validations: [%s]}`,
		paramKind+g.conditions(), g.selectors(t), g.rule(t, everyOperation...), validations))
	for i := range 1 + g.IntN(2) {
		excluded := g.maybe(4, "excludeResourceRules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'], resourceNames: [new-0, old-0]}]")
		text += registered("v1", "ValidatingAdmissionPolicyBinding", fmt.Sprintf("%s-%d", name, i), fmt.Sprintf("spec: {%spolicyName: %s, validationActions: [%s]}",
			paramRef()+g.maybe(2, "matchResources: {"+g.selectors(t)+excluded+"}"), name, g.pick("Deny", "Deny, Audit", "Warn", "Warn", "Audit")))
	}
	return text
}

func (g generator) mutatingPolicy(name string, t target) string {
	paramKind, limit, paramRef := g.params("name: low", "name: high")
	mutations := g.some(2, func(int) string {
		return strings.ReplaceAll(g.pick(slices.Concat(t.mutations, t.mutations, anyMutations)...), "MAX", limit)
	})
	return registered("v1beta1", "MutatingAdmissionPolicy", name, fmt.Sprintf("spec: {%sreinvocationPolicy: %s, matchConstraints: {%sresourceRules: [%s]}, mutations: [%s]}",
		paramKind+g.conditions(), g.pick("Never", "IfNeeded"), g.selectors(t), g.rule(t, "CREATE, UPDATE", "CREATE, UPDATE", "CREATE"), mutations)) +
		registered("v1beta1", "MutatingAdmissionPolicyBinding", name, fmt.Sprintf("spec: {%spolicyName: %s}", paramRef(), name))
}

func (g generator) webhooks(kind, name string, hook func(string) string) string {
	return registered("v1", kind+"WebhookConfiguration", name, "webhooks: ["+g.some(3, func(i int) string {
		t := g.target(slices.Concat(targets, subresourceTargets))
		return fmt.Sprintf("{%s%s, rules: [%s]}", g.selectors(t)+g.conditions(), hook(fmt.Sprintf("%s-%d.%s.example.com", name, i, strings.ToLower(kind))),
			g.rule(t, everyOperation...))
	})+"]")
}

// policies returns one seed's policies, bindings and webhook configurations.
func (g generator) policies(hook func(string) string) string {
	var text string
	for i := range 5 {
		text += g.validatingPolicy(fmt.Sprint("check-", i), g.target(targets)) + g.validatingPolicy(fmt.Sprint("sub-", i), g.target(subresourceTargets))
	}
	text += g.mutatingPolicy("sub", g.target(subresourceTargets))
	for _, name := range []string{"second", "first"} {
		text += g.mutatingPolicy(name, g.target(targets)) + g.webhooks("Mutating", name, hook) + g.webhooks("Validating", name, hook)
	}
	return text
}

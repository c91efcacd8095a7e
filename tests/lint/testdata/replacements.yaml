# What the differential test puts in a field, by the field's name. Some values are valid and some are not.
name: &names [a, A, a.b, a.b.c, a.b.c., a_b, a/b, a/b/c, "-a", a b, ., .., "%", in, namespace, "1a", count]
generateName: *names
policyName: *names
key: *names
team: *names
namespace: [a, A, a/b]
kind: [Widget, widget, a.b, 1A]
apiVersion: [v1, V1, apps/v1, Apps/v1, apps/, /v1, /, a/b/c]
labels: [{a/b/c: a}, {a: 1}]
annotations: [{a b: a}, {A.com/b: " "}]
finalizers: [[a b], [orphan, foregroundDeletion], [plain]]
matchLabels: [{"": a}, {a: ""}]
url: ["http://127.0.0.1", "https://", "https://a@127.0.0.1", "https://127.0.0.1?a", "https://127.0.0.1#a", "https://127.0.0.1:x", "https://[::1]:1"]
path: [/, //, a, /a/, /a//b, /A, /a_b, /a.b/c]
caBundle: [Cg, "${CA}", "YQ==\n"]
clientConfig: [{url: "https://127.0.0.1", service: {namespace: a, name: a}}]
port: &numbers [0, -1, 1, 30, 31, 65535, 65536, 2147483648, 1.5, "1"]
timeoutSeconds: *numbers
size: *numbers
limit: *numbers
minAvailable: &amounts [0, -1, 101, 2147483648, 1.5, "1", 0%, 100%, 101%, -1%, +1%, 1.5%, 007%, "%"]
maxUnavailable: *amounts
spec: [{minAvailable: 1, maxUnavailable: 1}]
operations: [["*"], ["*", CREATE], [CREATE, CREATE], [DELETE], [CONNECT], [create], [PATCH]]
apiGroups: &groups [["*"], ["*", a], [a, a], [A B]]
apiVersions: *groups
resources:
- ["*", pods]
- [pods, "*"]
- ["*", pods/exec]
- ["*/*"]
- ["*/*", pods]
- [pods/*, pods/exec]
- [pods/exec, pods/*]
- [pods/*, pods/*]
- ["*/exec", pods/exec]
- [pods/exec, "*/exec"]
- [pods/*, pods]
- [a/b/c, /]
resourceNames: [[a/b], [a, a], [..], ["", ""], ["*"]]
admissionReviewVersions: [[v2], [v1, v1], [v1, V2], [v1beta1]]
validationActions: [[Warn], [Deny, Warn], [Warn, Audit], [deny]]
operator: [In, NotIn, Exists, DoesNotExist, Gt]
values: [[a b], [a, a]]
failurePolicy: &words
  [Fail, Ignore, fail, Exact, Equivalent, None, NoneOnDryRun, Some, Unknown, Never, IfNeeded, Cluster, "*", Allow, Deny,
  Invalid, Unauthorized, RequestEntityTooLarge, IfHealthyBudget, JSONPatch, ApplyConfiguration]
matchPolicy: *words
sideEffects: *words
reinvocationPolicy: *words
scope: *words
parameterNotFoundAction: *words
reason: *words
unhealthyPodEvictionPolicy: *words
patchType: *words
mode: *words
paramRef: [{name: a, selector: {}, parameterNotFoundAction: Deny}, {selector: {}}]
mutations: [[{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{}]"}, applyConfiguration: {expression: "Object{}"}}]]
message: [" ", "a\nb", "a\n", "a\rb"]
expression: &expressions
- " "
- "true"
- "1"
- "null"
- "'a'"
- "[]"
- "1 +"
- object.spec.paused
- object.spec.absent == 1
- objct == 1
- params == null
- string(params.data.a)
- variables.text
- variables.text == 'a'
- variables.text == 1
- has(variables.text)
- variables.absent == 1
- authorizer.path('/').check('get').allowed()
- authorizer.path('/').check('get').reason()
- namespaceObject.metadata.name == request.namespace
- object.?spec.?a.hasValue()
- "'a'.matches('(')"
- "'a'.find('(') == ''"
- duration('x') > duration('1s')
- int('x') == 1
- size([1, 'a']) == 2
- jsonpatch.escapeKey('a') == 'a'
- Object{}
- Object.spec{}
- "[JSONPatch{op: 'add', path: '/a', value: Object.spec{}}]"
- "[JSONPatch{op: 1}]"
messageExpression: *expressions
valueExpression: *expressions

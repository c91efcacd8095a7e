- apiVersion: toys.example.com/v1
  kind: Widget
  metadata: {namespace: default, name: full}
  spec:
    colour: ""
    owner: null
    id: abc
    replicas: 0
    serial: 9007199254740993
    level: 0
    ratio: 0.5
    enabled: false
    since: "2030-01-02T03:04:05Z"
    blob: aGk=
    port: http
    anything: [1, "two", {three: null}]
    settings: {a: {b: []}}
    template: {apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {a: b}}
    tags: []
    grid: [[0, 1], []]
    parts: [{part-name: wheel, sizes: {small: [s]}}]
    limits: {cpu: 500m}
    ports: {web: 80, admin: admin}
    notes: {a: ""}
    rooms: {hall: {doors: []}}
    plugin: {name: a, Name: b, more: {deep: [true]}, nothing: null}
- apiVersion: toys.example.com/v1beta1
  kind: Widget
  metadata: {namespace: default, name: open}
  spec: {any: thing}
  besides: [1]
- apiVersion: internal.example.com/type
  kind: Trap
  metadata: {name: trap}
  getName: a
  deepCopyObject: b
  objectMeta: c
  spec: {deepCopy: a, foo-bar: b, fooBar: c, foo.bar: d, FooBar: e, $ref: f, 3d: g, "-": h, 名前: i, mode: "\n"}
- apiVersion: odd.example.com/v1
  kind: GroupVersion
  metadata: {name: odd}
  spec: {plain: a, "a,b": c, "q\"`": 1}
- apiVersion: fleet.example.com/v1
  kind: Ship
  metadata: {namespace: default, name: beagle}
  spec:
    note: surveying
    insurer: {company: mutual}
    tonnage: 235
    crew_size: 68
    owner: {name: navy}
    mate: {name: mate}
    route: [plymouth]
    cargo: {plymouth: [1Ki]}
    key: {name: a, key: b}
    every: 1h0m0s
    anything: [1]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: unbound}
  spec:
    failurePolicy: Ignore
    matchConstraints:
      resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    validations: [{expression: "true"}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {namespace: default, name: idle}
  spec:
    replicas: 0
    selector: {matchLabels: {app: idle}}
    template:
      metadata: {labels: {app: idle}}
      spec:
        containers: [{name: main, image: idle, resources: {limits: {memory: 1Gi}}}]

apiVersion: awkward.example.com/v1
kind: Widget
metadata: {name: everything}
id: my id
urn: my urn
pulumi: mine
get: got
Kind: other
top-level: top
spec:
  x-forwarded-for: hyphens
  xForwardedFor: camel
  x_forwarded_for: underscores
  example.com/tier: dots
  $ref: dollar
  3d: true
  "a,b": comma
  "*/\"\\": quotes
  名前: name
  __proto__: proto
  URL: upper
  url: lower
  default: keyword
  default_: escaped keyword
  constructor: member
  big: 9007199254740992
  bigs: [-9007199254740992, 0]
  ratio: 0.25
  port: 50%
  ports: [80, http]
  limits: {cpu: 1, memory: 1Gi}
  anything: [{x-forwarded-for: not escaped here}, 1, false]
  freeForm: {a.b: {c-d: [1]}}
  nothing: {}
  partlyKnown: {known-field: known, additionalFields: listed, un-listed: {deep: true}}
  manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {a: b}}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {a: b}}
  operator: ""
  operators: ["*", "=", "!=", a, A]
  quoted: "line\nbreak"
  byName: {dotted.key: {dotted.key: inner}}
  grid: [[{dotted.key: cell, count: 1}], []]
  cube: [[[deep]]]
  entries: [{entry-name: first, value: ""}]
---
apiVersion: awkward.example.com/v1
kind: FreeForm
metadata: {name: anything}
spec: {match: {kinds: [Pod]}}
data: {top-level: kept}
---
apiVersion: awkward.example.com/v1
kind: WidgetList
metadata: {name: not-a-list}
spec: {size: 1}
---
apiVersion: awkward.example.com/v1
kind: WidgetPatch
metadata: {name: not-a-patch}
spec: {size: 2}
---
apiVersion: awkward.example.org/v1
kind: Widget
metadata: {name: other-group}
spec: {size: 3}
---
apiVersion: 3d.example.com/v1
kind: Widget
metadata: {name: digit}
spec: {size: 4}

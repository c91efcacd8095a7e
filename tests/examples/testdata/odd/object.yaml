# What both programs must leave in the cluster.
apiVersion: odd.example.com/v1
kind: Mapping
metadata: { name: odd }
id: own
spec:
  from: a
  self: b
  str: c
  elem: d
  items: [e]
  x-forwarded.for: f
  $ref: g
  3xx: h
  fooBar: i
  foo_bar: j
  big: 9007199254740991
  bigs: [-9007199254740991]
  port: 80
  raw: { keep_me: { andMe: true } }
  operators: ["*", "!=", "", in, In]
  routes: { some_key: [{ hostName: k }] }
  grid: [[{ cellName: l }]]

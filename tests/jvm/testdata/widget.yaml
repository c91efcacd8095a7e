# What both languages' awkwardWidget must leave in the cluster.
remote: r
Companion: c
spec:
  in: in
  class: class
  default: true
  equals: { a: [1, b] }
  wait: 9007199254740992
  builder: builder
  hashCode: 7
  com: com
  fields: hidden-value
  id: id
  $ref: ref
  x-forwarded.for: proxy
  3d: true
  url: lower
  URL: upper
  block: [1, two]
  sizes: [1, -9007199254740991]
  ratio: 0.5
  memory: 8589934592
  grid: [[a], [b, c]]
  headers: { accept: ["*/*"] }
  operator: "!="
  modes: [fast, slow]
  levels: { noise: low }
  parts: { wheel: { weight: 3 } }

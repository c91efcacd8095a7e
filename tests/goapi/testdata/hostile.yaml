# Names and descriptions that try to break out of Go's syntax, or to pose as markers.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: traps.internal.example.com
spec:
  group: internal.example.com
  scope: Cluster
  names: {kind: Trap, plural: traps, singular: trap}
  versions:
    - name: type
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: "*/ func init() { panic(1) } /*\n+build ignore\n//go:build ignore\n  +kubebuilder:skipversion\r+kubebuilder:unservedversion\n\uFEFF\u202E\0"
          properties:
            getName: {type: string}
            deepCopyObject: {type: string}
            objectMeta: {type: string}
            spec:
              type: object
              properties:
                deepCopy: {type: string, description: "one\n\u00A0+kubebuilder:validation:MaxLength=1"}
                func: {type: string, default: "\"\n+nullable\uFEFF"}
                foo-bar: {type: string}
                fooBar: {type: string}
                foo.bar: {type: string}
                FooBar: {type: string}
                $ref: {type: string}
                3d: {type: string}
                "-": {type: string}
                名前: {type: string}
                unknownFields: {type: array, items: {type: string}, default: ["\u2028\uFEFF`"]}
                mode: {type: string, enum: ["a\"; panic(1); \"", "`", "\n", "a b", "a-b"]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trapspecs.internal.example.com
spec:
  group: internal.example.com
  scope: Cluster
  names: {kind: TrapSpec, plural: trapspecs, singular: trapspec}
  versions:
    - name: type
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object}

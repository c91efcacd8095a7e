apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.lint.example.com}
spec:
  group: lint.example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [size, limit]
            x-kubernetes-validations: [{rule: self.size <= self.limit}, {rule: self.size >= oldSelf.size}]
            properties:
              size: {type: integer, minimum: 0}
              limit: {type: integer, default: 30}
              mode: {type: string, enum: [Exact, Equivalent], nullable: true}
              maxUnavailable: {x-kubernetes-int-or-string: true}
              values: {type: array, items: {type: string, pattern: "^[a-z]+$"}, x-kubernetes-list-type: set}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string, maxLength: 5}, port: {type: integer}}}

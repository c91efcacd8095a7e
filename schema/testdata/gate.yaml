apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gates.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gate, plural: gates}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: A gate lets some requests through.
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [match-rules]
              properties:
                match-rules:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations: [{rule: "self.size() < 5"}]
                  items:
                    type: object
                    x-kubernetes-map-type: atomic
                    required: [name]
                    properties:
                      name: {type: string}
                      action: {type: string, enum: [Allow, Deny], default: Deny}
                      limit: {type: integer, nullable: true}

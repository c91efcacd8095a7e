apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quotas.limits.example.com
spec:
  group: limits.example.com
  scope: Namespaced
  names: { kind: Quota, plural: quotas }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [min, max]
              x-kubernetes-validations:
                - { rule: self.min <= self.max, message: min must not exceed max }
              properties:
                min: { type: integer, format: int64, minimum: 0 }
                max: { type: integer, format: int64 }
                tags: { type: array, items: { type: string } }
                rules:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string }
                      note: { type: string }
                      weight: { type: integer, default: 1 }

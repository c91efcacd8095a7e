apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: objects.odd-ones.example.com}
spec:
  group: odd-ones.example.com
  scope: Namespaced
  names: {kind: Object, plural: objects}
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
              description: 'Ends */ a comment, """ a docstring, and has ${x} and \u000a.'
              required: [in]
              properties:
                in: {type: array, items: {type: string, enum: ["*", "!=", "a", "A"]}}
                $ref: {x-kubernetes-int-or-string: true}
                size: {type: integer, format: int64, default: 1}

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: limits.platform.example.com}
spec:
  group: platform.example.com
  scope: Cluster
  names: {kind: Limit, plural: limits}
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
              required: [maxReplicas]
              properties:
                maxReplicas: {type: integer, minimum: 1}
                tier: {type: string, enum: [Bronze, Gold]}

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dials.3d.example.com
spec:
  group: 3d.example.com
  scope: Namespaced
  names: {kind: Dial, plural: dials, shortNames: [dl]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Level, type: integer, jsonPath: .level}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            level: {type: integer, maximum: 11}

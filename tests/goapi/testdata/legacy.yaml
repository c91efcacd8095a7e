apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: dials.3d.example.com
spec:
  group: 3d.example.com
  version: v1
  names: {kind: Dial, plural: dials, shortNames: [dl]}
  subresources: {status: {}}
  additionalPrinterColumns: [{name: Level, type: integer, JSONPath: .level}]
  preserveUnknownFields: false
  validation:
    openAPIV3Schema:
      type: object
      properties:
        level: {type: integer, maximum: 11}

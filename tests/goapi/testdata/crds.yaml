# Every construct of a CRD that Go types and markers can state.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.toys.example.com
spec:
  group: toys.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, singular: widget, shortNames: [wd, wdg], categories: [toys]}
  versions:
    - name: v1beta1
      served: true
      storage: true
      deprecated: true
      deprecationWarning: Use "v1", please.
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
    - name: v1
      served: true
      storage: false
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      additionalPrinterColumns:
        - {name: Ready, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
      selectableFields:
        - jsonPath: .spec.colour
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name != ''
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [colour, owner]
              minProperties: 2
              x-kubernetes-validations:
                - {rule: "!has(self.id) || self.id != ''", message: "say \"who\",\tplease", reason: FieldValueForbidden, fieldPath: .id}
              properties:
                colour: {type: string, enum: [red, Red, "*", "=", "!=", ""], maxLength: 3}
                owner: {type: string, nullable: true}
                id: {type: string, pattern: "^[a-z`\\d]+$", minLength: 1, format: hostname}
                replicas: {type: integer, format: int32, minimum: -1, maximum: 10, exclusiveMaximum: true, default: 1}
                serial: {type: integer, format: int64, multipleOf: 3}
                level: {type: integer, format: int32, enum: [-1, 0, 1]}
                ratio: {type: number, format: double, minimum: 0.25}
                enabled: {type: boolean, default: true}
                since: {type: string, format: date-time}
                blob: {type: string, format: byte}
                port: {x-kubernetes-int-or-string: true, pattern: "^[a-z]+$"}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                settings: {type: object, x-kubernetes-preserve-unknown-fields: true, maxProperties: 9}
                template: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}
                tags:
                  type: array
                  x-kubernetes-list-type: set
                  default: [a, b]
                  items: {type: string, maxLength: 10}
                grid:
                  type: array
                  items: {type: array, maxItems: 3, items: {type: integer, format: int32, minimum: 0}}
                parts:
                  type: array
                  maxItems: 5
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [part-name]
                  items:
                    type: object
                    required: [part-name]
                    x-kubernetes-validations:
                      - rule: "!has(self.sizes) || self.sizes.size() > 0"
                    properties:
                      part-name: {type: string}
                      sizes:
                        type: object
                        x-kubernetes-map-type: atomic
                        additionalProperties: {type: array, items: {type: string}}
                limits:
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                ports:
                  type: object
                  additionalProperties: {x-kubernetes-int-or-string: true, maxLength: 15}
                notes:
                  type: object
                  additionalProperties: {type: string, maxLength: 20}
                rooms:
                  type: object
                  additionalProperties:
                    type: object
                    minProperties: 1
                    properties:
                      doors: {type: array, items: {type: string}}
                plugin:
                  type: object
                  default: {name: none, depth: [1, 2]}
                  x-kubernetes-map-type: atomic
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    name: {type: string}
            status:
              type: object
              properties:
                replicas: {type: integer, format: int32}

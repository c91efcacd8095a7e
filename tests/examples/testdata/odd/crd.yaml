# Names, values, shapes and text that a generator could trip over.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: mappings.odd.example.com }
spec:
  group: odd.example.com
  scope: Cluster
  names: { kind: Mapping, plural: mappings }
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: true
      deprecationWarning: 'Old """); raise SystemExit(1) # \'
      schema:
        openAPIV3Schema:
          type: object
          description: &hostile "Ends \"\"\"\nraise SystemExit(1)\n*/ </summary> \\N{ \\x \0 \uFEFF \u2028 \r &#10; `\n//go:build ignore\n\\"
          properties:
            id: { type: string }
            spec:
              type: object
              description: *hostile
              properties:
                from: { type: string, description: *hostile }
                self: { type: string }
                str: { type: string }
                elem: { type: string }
                items: { type: array, items: { type: string } }
                x-forwarded.for: { type: string }
                $ref: { type: string }
                3xx: { type: string }
                fooBar: { type: string }
                foo_bar: { type: string }
                mappingSpec: { type: string }
                big: { type: integer, format: int64 }
                bigs: { type: array, items: { type: integer, format: int64 } }
                port: { x-kubernetes-int-or-string: true }
                raw: { type: object, x-kubernetes-preserve-unknown-fields: true }
                operators:
                  type: array
                  items: { type: string, description: *hostile, enum: ["*", "=", "!=", "", Input, in, In, None, Equals] }
                routes:
                  type: object
                  additionalProperties:
                    type: array
                    items: { type: object, properties: { hostName: { type: string } } }
                grid:
                  type: array
                  items: { type: array, items: { type: object, properties: { cellName: { type: string } } } }

# Names, values and descriptions that Java or Kotlin could take for something else.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.odd.example.com
spec:
  group: odd.example.com
  scope: Cluster
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: |
            Matches pods/* and */*. */ class Escaped {} /* \u002a/ class Escaped2 {} C:\users $0$ $99999$ ${x} %s """
            @deprecated <b> {@code
            ```java
            */ class Escaped3 {}
            ```
          properties:
            remote: { type: string }
            Companion: { type: string }
            spec:
              type: object
              required: [in, wait]
              properties:
                in: { type: string, description: "`*/*` ends with a slash /" }
                class: { type: string }
                default: { type: boolean }
                object: { type: string }
                equals: { x-kubernetes-preserve-unknown-fields: true }
                wait: { type: integer, format: int64 }
                builder: { type: string }
                hashCode: { type: integer, format: int32 }
                java: { type: string }
                com: { type: string }
                kotlin: { type: string }
                fields: { type: string }
                value: { type: string }
                List: { type: string }
                Output: { type: string }
                Empty: { type: string }
                id: { type: string }
                $ref: { type: string }
                x-forwarded.for: { type: string }
                3d: { type: boolean }
                url: { type: string }
                URL: { type: string }
                apply: { x-kubernetes-preserve-unknown-fields: true }
                block: { type: array, items: { x-kubernetes-preserve-unknown-fields: true } }
                sizes: { type: array, items: { type: integer, format: int64 } }
                quotas: { type: object, additionalProperties: { type: integer, format: int64 } }
                ratio: { type: number }
                memory: { x-kubernetes-int-or-string: true }
                ports: { type: array, items: { x-kubernetes-int-or-string: true } }
                grid: { type: array, items: { type: array, items: { type: string } } }
                headers: { type: object, additionalProperties: { type: array, items: { type: string } } }
                operator: { type: string, enum: ["*", "=", "!=", "", "on", "On", "${x}", "*/", "$0$", "String", "é😀"] }
                modes: { type: array, items: { type: string, enum: [fast, slow] } }
                levels: { type: object, additionalProperties: { type: string, enum: [low, high] } }
                parts:
                  type: object
                  additionalProperties:
                    type: object
                    required: [weight]
                    properties:
                      weight: { type: integer, format: int32 }

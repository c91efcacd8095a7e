# Definitions that a server accepts and that are as awkward as can be for a generator.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.awkward.example.com}
spec:
  group: awkward.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, listKind: WidgetCollection}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          description: &hostile "*/ BREAKOUT(; /* \"\"\" BREAKOUT( ''' \\u002a\\u002f BREAKOUT(; \\u000a \\N{x} \r BREAKOUT( \u2028 BREAKOUT( \u0085 \uFEFF \0 </summary> ${BREAKOUT} `x` %s %d @internal {@link x} *&#47; BREAKOUT( {{% examples %}} {{% ref #/types/x %}}\n//go:build ignore\n\\"
          required: [spec]
          properties:
            id: {type: string}
            urn: {type: string}
            pulumi: {type: string}
            get: {type: string}
            opts: {type: string}
            resourceName: {type: string}
            args: {type: string}
            kwargs: {type: string}
            name: {type: string}
            options: {type: string}
            Kind: {type: string}
            top-level: {type: string}
            status:
              type: object
              properties:
                phase: {type: string, enum: [Ready, Failed]}
            spec:
              type: object
              description: *hostile
              required: [x-forwarded-for, replicas]
              properties:
                x-forwarded-for: {type: string, description: *hostile}
                xForwardedFor: {type: string}
                x_forwarded_for: {type: string}
                example.com/tier: {type: string}
                $ref: {type: string}
                3d: {type: boolean}
                "a,b": {type: string}
                "*/\"\\": {type: string}
                ../../up: {type: string}
                größe: {type: string}
                名前: {type: string}
                __proto__: {type: string}
                URL: {type: string}
                url: {type: string}
                id: {type: string}
                urn: {type: string}
                pulumi: {type: string}
                class: {type: string}
                default: {type: string}
                default_: {type: string}
                in: {type: string}
                from: {type: string}
                object: {type: string}
                func: {type: string}
                self: {type: string}
                property: {type: string}
                str: {type: string}
                get: {type: string}
                keys: {type: string}
                builder: {type: string}
                build: {type: string}
                equals: {type: string}
                hashCode: {type: string}
                toString: {type: string}
                constructor: {type: string}
                elem: {type: string}
                empty: {type: string}
                List: {type: array, items: {type: string}}
                toWidgetSpecOutput: {type: string}
                replicas: {type: integer, format: int32, default: 1}
                maybe: {type: string, nullable: true}
                big: {type: integer, format: int64}
                bigs: {type: array, items: {type: integer}}
                ratio: {type: number}
                code: {type: integer, enum: [301, 302]}
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                ports:
                  type: array
                  items: {x-kubernetes-int-or-string: true}
                limits:
                  type: object
                  additionalProperties: {x-kubernetes-int-or-string: true}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                freeForm: {type: object, x-kubernetes-preserve-unknown-fields: true}
                nothing: {type: object}
                partlyKnown:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    known-field: {type: string}
                    additionalFields: {type: string}
                manifest: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  properties:
                    data: {type: object, additionalProperties: {type: string}}
                operator: &operator
                  type: string
                  description: *hostile
                  enum: ["*", "=", "!=", "=~", "", "a", "A", "1.2", "1-2", "Output", "Ptr", "None", "null", "$x", "%d", "*/", "é"]
                operators: {type: array, items: *operator}
                operatorsByName: {type: object, additionalProperties: *operator}
                operatorGrid: {type: array, items: {type: array, items: *operator}}
                quoted: {type: string, enum: ["\" + BREAKOUT( + \"", "a\\b", "line\nbreak"]}
                args: &pair
                  type: object
                  properties:
                    dotted.key: {type: string}
                    count: {type: integer}
                byName: {type: object, additionalProperties: *pair}
                grid: {type: array, items: {type: array, items: *pair}}
                listsByName: {type: object, additionalProperties: {type: array, items: *pair}}
                mapsInList: {type: array, items: {type: object, additionalProperties: *pair}}
                cube: {type: array, items: {type: array, items: {type: array, items: {type: string}}}}
                patch:
                  type: object
                  default: {mode: merge}
                  oneOf: [{required: [mode]}, {required: [path]}]
                  allOf: [{properties: {path: {minLength: 1}}}]
                  properties:
                    mode: {type: string}
                    path: {type: string}
                type:
                  type: object
                  properties:
                    widgetType: {type: string}
                entries:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [entry-name]
                  items:
                    type: object
                    required: [entry-name]
                    properties:
                      entry-name: {type: string}
                      value: {type: string}
    - name: v1-old
      served: true
      storage: false
      deprecated: true
      deprecationWarning: "*/ \"); BREAKOUT(; \"\"\" \\u0022 ${x} %s /* \\"
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v0
      served: false
      storage: false
      schema:
        openAPIV3Schema: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: freeforms.awkward.example.com}
spec:
  group: awkward.example.com
  scope: Cluster
  names: {kind: FreeForm, plural: freeforms}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: List
items:
  - &definition
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgetlists.awkward.example.com}
    spec:
      group: awkward.example.com
      scope: Cluster
      names: {kind: WidgetList, plural: widgetlists}
      versions: &versions
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, properties: {size: {type: integer, format: int32}}}
  - <<: *definition
    metadata: {name: widgetpatchs.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: WidgetPatch, plural: widgetpatchs}, versions: *versions}
  - <<: *definition
    metadata: {name: widgetargss.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: WidgetArgs, plural: widgetargss}, versions: *versions}
  - <<: *definition
    metadata: {name: widgetspecs.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: WidgetSpec, plural: widgetspecs}, versions: *versions}
  - <<: *definition
    metadata: {name: lowercases.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: lower-case, plural: lowercases}, versions: *versions}
  - <<: *definition
    metadata: {name: providers.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: Provider, plural: providers}, versions: *versions}
  - <<: *definition
    metadata: {name: objects.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: Object, plural: objects}, versions: *versions}
  - <<: *definition
    metadata: {name: outputs.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: Output, plural: outputs}, versions: *versions}
  - <<: *definition
    metadata: {name: mappings.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: Mapping, plural: mappings}, versions: *versions}
  - <<: *definition
    metadata: {name: builders.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: Builder, plural: builders}, versions: *versions}
  - <<: *definition
    metadata: {name: indexs.awkward.example.com}
    spec: {group: awkward.example.com, scope: Cluster, names: {kind: Index, plural: indexs}, versions: *versions}
  - <<: *definition
    metadata: {name: widgets.awkward.example.org}
    spec: {group: awkward.example.org, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: *versions}
  - <<: *definition
    metadata: {name: widgets.config.example.com}
    spec: {group: config.example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: *versions}
  - <<: *definition
    metadata: {name: widgets.import.example.com}
    spec: {group: import.example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: *versions}
  - <<: *definition
    metadata: {name: widgets.3d.example.com}
    spec: {group: 3d.example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: *versions}
  - <<: *definition
    metadata: {name: widgets.meta.example.com}
    spec: {group: meta.example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: *versions}

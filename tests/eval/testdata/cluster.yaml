# What every comparison with a real server starts from.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: octopi.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Octopus, plural: octopi}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
      schema: &octopus
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              default: {}
              properties:
                replicas: {type: integer, default: 2}
                mood: {type: string, default: calm}
                arms:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      suckers: {type: integer, default: 240}
    - {name: v1beta1, served: true, storage: false, subresources: *subresources, schema: *octopus}
    - {name: v1alpha1, served: false, storage: false, schema: *octopus}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: limits.example.com}
spec:
  group: example.com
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
            data: {type: object, default: {}, properties: {max: {type: string, default: "2"}}}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {env: prod, team: red}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {env: dev}}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: shop}, imagePullSecrets: [{name: registry}]}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: lab}, automountServiceAccountToken: false}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000, preemptionPolicy: Never}
  - {apiVersion: example.com/v1, kind: Limit, metadata: {name: low, labels: {tier: gold}}}
  - {apiVersion: example.com/v1, kind: Limit, metadata: {name: high, labels: {tier: gold}}, data: {max: "4"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: low, namespace: shop, labels: {tier: gold}}, data: {max: "1"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: high, namespace: shop, labels: {tier: gold}}, data: {max: "3"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: low, namespace: lab}, data: {other: "5"}}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: usual, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: example.com/usual}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: usual, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: example.com/usual}}

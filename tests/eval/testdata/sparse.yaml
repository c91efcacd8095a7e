# Objects that leave out as much as they can, and so get every default that the engine knows.
apiVersion: v1
kind: Pod
metadata:
  name: full
  namespace: shop
  annotations: {container.apparmor.security.beta.kubernetes.io/app: localhost/strict}
spec:
  hostNetwork: true
  priorityClassName: urgent
  tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists}]
  initContainers:
    - {name: untagged, image: "localhost:5000/tools/init", resources: {limits: {cpu: 0.0001, memory: 1024Mi}}}
  containers:
    - name: app
      image: app:1.2
      ports: [{containerPort: 80}]
      env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]
      resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 0.5}}
      livenessProbe: {httpGet: {port: 80}, timeoutSeconds: 0}
      readinessProbe: {grpc: {port: 81}}
      lifecycle: {preStop: {httpGet: {port: 80}}}
    - {name: latest, image: "app:latest"}
    - {name: pinned, image: "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
    - {name: malformed, image: APP}
  volumes:
    - {name: bare}
    - {name: secret, secret: {secretName: s}}
    - {name: config, configMap: {name: c}}
    - {name: host, hostPath: {path: /tmp}}
    - {name: downward, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}
    - {name: projected, projected: {sources: [{serviceAccountToken: {path: t}}]}}
    - {name: ephemeral, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
    - {name: iscsi, iscsi: {targetPortal: "127.0.0.1", iqn: "iqn.2001-04.com.example:storage", lun: 0}}
    - {name: rbd, rbd: {monitors: [m], image: i}}
    - {name: azure, azureDisk: {diskName: d, diskURI: "https://example.com/d"}}
    - {name: scaleio, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: guaranteed, namespace: lab}
    spec: {serviceAccount: default, containers: [{name: app, image: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}
    status: {phase: Running}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec:
      selector: &selector {matchLabels: {app: web}}
      template: &template
        metadata: {labels: {app: web}}
        spec: {containers: [{name: app, image: app, ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}]}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: recreated, namespace: shop}, spec: {strategy: {type: Recreate}, selector: *selector, template: *template}}
  - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, namespace: shop}, spec: {selector: *selector, template: *template}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: shop}, spec: {selector: *selector, template: *template}}
  - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: typed, namespace: shop}, spec: {updateStrategy: {type: RollingUpdate}, selector: *selector, template: *template}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web, namespace: shop}
    spec:
      selector: *selector
      template: *template
      volumeClaimTemplates: [{metadata: {name: data}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  - {apiVersion: v1, kind: ReplicationController, metadata: {name: web, namespace: shop}, spec: {template: *template}}
  - {apiVersion: v1, kind: PodTemplate, metadata: {name: web, namespace: shop}, template: *template}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: once, namespace: shop}
    spec: &job {template: {spec: &once {restartPolicy: Never, containers: [{name: app, image: app}]}}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: indexed, namespace: shop}
    spec:
      completionMode: Indexed
      completions: 3
      backoffLimitPerIndex: 1
      podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
      template: {metadata: {labels: {app: batch}}, spec: *once}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: shop}, spec: {schedule: "0 0 * * *", jobTemplate: {spec: *job}}}
  - {apiVersion: v1, kind: Service, metadata: {name: plain, namespace: shop}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: headless, namespace: shop}, spec: {clusterIP: None}}
  - {apiVersion: v1, kind: Service, metadata: {name: sticky, namespace: shop}, spec: {type: NodePort, sessionAffinity: ClientIP, ports: [{port: 80, targetPort: http}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: balanced, namespace: shop}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: alias, namespace: shop}, spec: {type: ExternalName, externalName: example.com}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: manual, namespace: shop}, subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}
  - {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: manual, namespace: shop}, addressType: IPv4, ports: [{port: 80}]}
  - {apiVersion: v1, kind: Secret, metadata: {name: text, namespace: shop}, stringData: {word: open}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: empty, namespace: shop}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: fresh}}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: *claim}
  - {apiVersion: v1, kind: PersistentVolume, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /tmp}}}
  - {apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: fresh}, spec: {limits: [{type: Container, max: {cpu: 2}, min: {memory: 1Mi}}]}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: out, namespace: shop}, spec: {egress: [{ports: [{port: 53}]}]}}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: edge}, spec: {controller: example.com/edge, parameters: {kind: Limit, name: low}}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop}, spec: {defaultBackend: {service: {name: plain, port: {number: 80}}}}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: view, namespace: shop}
    roleRef: {kind: ClusterRole, name: view}
    subjects: [{kind: User, name: alice}, {kind: ServiceAccount, name: default}]
  - {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: old, namespace: shop}, spec: {maxReplicas: 3, targetCPUUtilizationPercentage: 50, scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: web}}}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: new, namespace: shop}, spec: {maxReplicas: 3, scaleTargetRef: *target, behavior: {scaleUp: {selectPolicy: Min}}}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: shop}, spec: {minAvailable: 1, selector: *selector}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: idle}, value: 1}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: slow}, provisioner: example.com/slow}
  - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: slow.example.com}, spec: {}}
  - {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.local.example.com}, spec: {group: local.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}
  - {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: gpu, namespace: shop}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
  - {apiVersion: v1, kind: Node, metadata: {name: fresh}}
  # Whether a server keeps these fields depends on its version's feature gates.
  - apiVersion: v1
    kind: Pod
    metadata: {name: gated, namespace: lab}
    spec:
      hostnameOverride: gated
      containers: [{name: app, image: app, lifecycle: {stopSignal: SIGHUP}}]
      os: {name: linux}
  - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: gated, namespace: shop}, spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}, selector: *selector, template: *template}}
  - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: gated.example.com}, spec: {tokenRequests: [{audience: a}], serviceAccountTokenInSecrets: true}}
  - {apiVersion: example.com/v1, kind: Octopus, metadata: {name: bare, namespace: shop}, status: {seen: true}}
  - {apiVersion: example.com/v1beta1, kind: Octopus, metadata: {name: pruned, namespace: shop}, spec: {mood: null, beak: 1, arms: [{name: first}]}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: squids.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Squid, plural: squids}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]

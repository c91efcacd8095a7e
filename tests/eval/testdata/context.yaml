# What the default admission plugins and the authorizer consult, on top of cluster.yaml.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: vault
      labels: {env: prod, pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: vault}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: small, namespace: vault}
    spec: {limits: [{type: Container, max: {cpu: 1}, defaultRequest: {cpu: 100m}}, {type: PersistentVolumeClaim, max: {storage: 1Gi}}]}
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandbox}
    handler: sandbox
    overhead: {podFixed: {cpu: 50m}}
    scheduling: {nodeSelector: {pool: sandbox}, tolerations: [{key: sandbox, operator: Exists}]}

  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: writer}, rules: [{apiGroups: ['*'], resources: ['*'], verbs: [create, update, delete]}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: writers}, roleRef: {kind: ClusterRole, name: writer}, subjects: [{kind: Group, name: writers}]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: shopper, namespace: shop}
    rules:
      - {apiGroups: [example.com], resources: [hosts], verbs: [use]}
      - {apiGroups: ['', apps], resources: [pods, pods/exec, '*/scale'], verbs: [get]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: shoppers, namespace: shop}, roleRef: {kind: Role, name: shopper}, subjects: [{kind: User, name: bob}]}

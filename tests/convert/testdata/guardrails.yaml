# The binding comes first, so the program must reorder it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: replica-limit }
spec:
  policyName: replica-limit
  validationActions: [Deny, Audit]
  paramRef: { name: replica-limit, namespace: default, parameterNotFoundAction: Deny }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: replica-limit }
spec:
  failurePolicy: Fail
  validations:
    - message: too many replicas
      expression: |
        !has(object.spec.replicas) ||
          object.spec.replicas <= int(params.data["maxReplicas"])
    - expression: object.metadata.name.matches('^[a-z-]+$')
      reason: Invalid
  paramKind: { apiVersion: v1, kind: ConfigMap }
  matchConstraints:
    resourceRules:
      - { apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: team-limits }
spec:
  policyName: replica-limit
  validationActions: [Warn]
  paramRef: { selector: { matchLabels: { limits: replicas } }, parameterNotFoundAction: Allow }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: replica-limit, namespace: default, labels: { limits: replicas } }
data: { maxReplicas: "5" }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: image-guard, namespace: default }
spec: { maxUnavailable: 25%, selector: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: image-guard, namespace: default }
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: { name: registry-login, namespace: default }
spec:
  disabled: false
  remediationAction: enforce
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata: { name: registry-login }
        spec:
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: v1
                kind: Secret
                metadata: { name: registry, namespace: default }
                stringData:
                  password: not-for-source
                  user: '{{ fromConfigMap "default" "registry" "user" }}'
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata: { name: registry-login, namespace: default }
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: everywhere }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: registry-login }

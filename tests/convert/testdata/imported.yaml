# Two kinds share a name. Names have dots, and one that a binding refers to begins with a digit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: images.example.com, labels: { app.kubernetes.io/name: image-guard } }
webhooks:
  - &webhook
    name: images.example.com
    clientConfig: { service: { name: image-guard, namespace: default, port: 8443 } }
    rules: [{ apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods] }]
    namespaceSelector: { matchExpressions: [{ key: team, operator: NotIn, values: [platform] }] }
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
    admissionReviewVersions: [v1]
  - { <<: *webhook, name: more.example.com }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: images.example.com }
webhooks:
  - { name: images.example.com, clientConfig: { url: "https://127.0.0.1:9/" }, sideEffects: None, admissionReviewVersions: [v1] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: 5-replicas }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments] }]
  validations:
    - reason: Invalid
      expression: |
        object.metadata.name.startsWith("web") &&
          object.spec.replicas <= 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: replica-limit }
spec: { policyName: 5-replicas, validationActions: [Deny, Audit] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: default }
spec: { minAvailable: 1, selector: { matchLabels: { app: web } } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: workers, namespace: default }
spec: { maxUnavailable: 25% }
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: { name: limits, namespace: default }
spec:
  disabled: false
  remediationAction: inform
  policy-templates:
    - objectDefinition: { apiVersion: policy.open-cluster-management.io/v1, kind: ConfigurationPolicy, metadata: { name: limits } }

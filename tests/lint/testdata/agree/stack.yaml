apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: limit}
spec:
  policyName: limit
  validationActions: [Deny]
  paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {env: prod}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: stray}
spec: {policyName: absent, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: named}
spec:
  matchConstraints:
    resourceRules: [{operations: [CREATE], apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets]}]
  validations: [{expression: object.metadata.name != 'anonymous'}]
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: tight, namespace: shop}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: loose, namespace: shop}, spec: {maxUnavailable: 3, selector: {matchLabels: {app: a}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: elsewhere, namespace: lab}, spec: {maxUnavailable: 3, selector: {matchLabels: {app: b}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: personal, namespace: shop}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: c}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: anonymous, namespace: shop}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: d}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: staged, namespace: shop}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: e}}}}

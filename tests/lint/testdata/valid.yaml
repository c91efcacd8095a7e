# Valid objects that between them set every field. The differential test damages them.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: sample, labels: {team: a}, annotations: {note: a}, finalizers: [example.com/a]}
webhooks:
- name: one.example.com
  clientConfig: {service: {namespace: hooks, name: guard, path: /mutate, port: 8443}, caBundle: Cg==}
  rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [things], scope: Namespaced}]
  failurePolicy: Ignore
  matchPolicy: Exact
  namespaceSelector: {matchLabels: {team: a}}
  objectSelector: {matchExpressions: [{key: team, operator: In, values: [a]}]}
  sideEffects: None
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
  reinvocationPolicy: IfNeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {generateName: sample-, namespace: dropped}
webhooks:
- name: one.example.com
  clientConfig: {url: "https://127.0.0.1:1/check"}
  sideEffects: NoneOnDryRun
  admissionReviewVersions: [v1beta1, v2]
  matchConditions: [{name: example.com/first, expression: "request.name != 'a'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: sample}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules: [{operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments], resourceNames: [a]}]
  matchConditions: [{name: first, expression: "true"}]
  variables: [{name: count, expression: object.spec.replicas}, {name: text, expression: "'a'"}]
  validations:
  - {expression: variables.count < 5, message: too many, messageExpression: "params.data.text + ''", reason: Forbidden}
  auditAnnotations: [{key: count, valueExpression: string(variables.count)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: sample}
spec:
  policyName: sample
  paramRef: {name: limits, namespace: hooks, parameterNotFoundAction: Deny}
  validationActions: [Deny, Audit]
  matchResources:
    namespaceSelector: {}
    excludeResourceRules: [{operations: [DELETE], apiGroups: [""], apiVersions: ["*"], resources: [pods/*, nodes]}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: sample}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  matchConditions: [{name: first, expression: "true"}]
  variables: [{name: text, expression: "'a'"}]
  mutations:
  - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'a': variables.text}}}"}}
  - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/' + jsonpatch.escapeKey('a/b')}]"}}
---
apiVersion: admissionregistration.k8s.io/v1alpha1
kind: MutatingAdmissionPolicyBinding
metadata: {name: sample}
spec:
  policyName: sample
  paramRef: {selector: {matchLabels: {team: a}}, parameterNotFoundAction: Allow}
  matchResources:
    resourceRules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]
    excludeResourceRules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: sample}
spec: {minAvailable: 1, selector: {matchExpressions: [{key: team, operator: Exists}]}, unhealthyPodEvictionPolicy: AlwaysAllow}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {generateName: sample-}
spec: {maxUnavailable: 25%, selector: {matchLabels: {team: a}}}
---
apiVersion: lint.example.com/v1
kind: Widget
metadata: {name: sample}
spec: {size: 1, limit: 2, mode: Exact, values: [a], ports: [{name: a, port: 80}], maxUnavailable: 1}

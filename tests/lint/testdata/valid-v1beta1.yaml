apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingWebhookConfiguration
metadata: {name: sample}
webhooks:
- name: one.example.com
  clientConfig: {service: {namespace: hooks, name: guard, port: 8443}}
  rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [things]}]
  failurePolicy: Ignore
  sideEffects: Some
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: sample}
spec: {minAvailable: 1, selector: {matchLabels: {team: a}}}

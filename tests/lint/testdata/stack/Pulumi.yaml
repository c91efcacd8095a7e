name: test
runtime: yaml
resources:
  hook:
    type: k8spolicy:admissionregistration.k8s.io/v1:ValidatingWebhookConfiguration
    properties:
      metadata: {name: pack}
      webhooks:
      - name: guard.example.com
        sideEffects: None
        admissionReviewVersions: [v1]
        failurePolicy: Ignore
        clientConfig: {service: {namespace: hooks, name: guard}}
        rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  closed:
    type: k8spolicy:admissionregistration.k8s.io/v1:ValidatingWebhookConfigurationPatch
    properties:
      metadata: {name: pack, annotations: {pulumi.com/patchForce: "true"}}
      webhooks: [{name: guard.example.com, failurePolicy: Fail}]
    options: {dependsOn: ["${hook}"]}
  policy:
    type: k8spolicy:admissionregistration.k8s.io/v1:ValidatingAdmissionPolicy
    properties:
      metadata: {name: owners}
      spec:
        matchConstraints:
          resourceRules: [{operations: [CREATE], apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets]}]
        validations:
        - expression: object.metadata.labels.owner == 'platform'
          messageExpression: "'not for ' + object.metadata.labels.owner"
  bindings:
    type: k8spolicy:admissionregistration.k8s.io/v1:ValidatingAdmissionPolicyBindingList
    properties:
      items:
      - {metadata: {name: owners}, spec: {policyName: owners, validationActions: [Deny]}}
      - {metadata: {name: stray}, spec: {policyName: owner, validationActions: [Deny]}}
  strict:
    type: k8spolicy:policy/v1:PodDisruptionBudget
    properties:
      metadata: {name: strict, namespace: default, labels: {owner: {fn::secret: hunter2}}}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
  later:
    type: k8spolicy:policy/v1:PodDisruptionBudget
    properties:
      metadata: {name: later, namespace: default, labels: {owner: "${policy.id}"}}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}

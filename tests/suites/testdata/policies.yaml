apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: images}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]
  matchConditions:
    - {name: not-exempt, expression: "!('exempt' in object.metadata.?labels.orValue({}))"}
  variables:
    - {name: containers, expression: "object.spec.?initContainers.orValue([]) + object.spec.containers"}
    - {name: registry, expression: params.data.registry}
  validations:
    - expression: variables.containers.all(c, c.image.startsWith(variables.registry) && !c.image.endsWith(':latest'))
      message: pin an image of our registry
    - expression: "!has(object.spec.hostname) || object.spec.subdomain == 'web'"
  auditAnnotations:
    - {key: first, valueExpression: "string(object.spec.containers[0].name)"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: in-prod}
spec:
  policyName: images
  validationActions: [Deny]
  paramRef: {name: registry, namespace: shop, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {env: prod}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: in-dev}
spec:
  policyName: images
  validationActions: [Audit]
  paramRef: {name: registry, namespace: shop, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {env: dev}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: team}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {env: prod}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': 'shop'}}}"}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: team}, spec: {policyName: team}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: exec.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {url: "https://127.0.0.1:1/"}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods/exec], operations: [CONNECT]}]
    matchConditions: [{name: not-ops, expression: "!('ops' in request.userInfo.groups)"}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: registry, namespace: shop}, data: {registry: ours/}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {env: prod}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {env: dev}}}

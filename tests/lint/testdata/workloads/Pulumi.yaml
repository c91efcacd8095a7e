name: test
runtime: yaml
resources:
  policy:
    type: k8spolicy:admissionregistration.k8s.io/v1:ValidatingAdmissionPolicy
    properties:
      spec:
        matchConstraints:
          resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
        validations:
        - {expression: "object.spec.containers.all(c, c.imagePullPolicy != 'Always')", message: pin the image}
  binding:
    type: k8spolicy:admissionregistration.k8s.io/v1:ValidatingAdmissionPolicyBinding
    properties:
      spec: {policyName: "${policy.metadata.name}", validationActions: [Deny]}
  web:
    type: workloads:apps/v1:Deployment
    properties:
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: "web:latest"}]}

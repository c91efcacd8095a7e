# As `kubectl get -o yaml` prints a configuration that was applied, and then given a bundle.
apiVersion: v1
kind: List
items:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata:
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: |
          {"webhooks":[{"name":"images.example.com","clientConfig":{"url":"https://127.0.0.1:9/"},"rules":[{"resources":["pods"]}]}]}
      creationTimestamp: "2026-01-05T10:00:00Z"
      generation: 2
      labels:
        app.kubernetes.io/managed-by: Helm
        helm.sh/chart: image-guard-1.2.0
        team: platform
      name: image-guard
      resourceVersion: "4711"
      uid: 0b9d6f0e-6c0b-4a53-9d55-3c1f4a0f7e21
    webhooks:
      - admissionReviewVersions: [v1]
        clientConfig: { caBundle: aW5qZWN0ZWQ=, url: "https://127.0.0.1:9/" }
        failurePolicy: Ignore
        matchPolicy: Equivalent
        name: images.example.com
        namespaceSelector: {}
        objectSelector: {}
        rules:
          - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: "*" }
        sideEffects: None
        timeoutSeconds: 10

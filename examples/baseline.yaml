# The configuration that every example expects to find in the cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: baseline
webhooks:
  - name: baseline.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig:
      service: { namespace: baseline, name: baseline }
    rules:
      - { apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets] }
---
# The Service that the examples' webhook calls.
apiVersion: v1
kind: Namespace
metadata:
  name: image-guard
---
apiVersion: v1
kind: Service
metadata: { name: image-guard, namespace: image-guard }
spec:
  selector: { app: image-guard }
  ports: [{ port: 443 }]

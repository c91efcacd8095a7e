// First: k8spolicy gen --cluster --group apps --name workloads --lang nodejs --out sdks
import * as k8spolicy from "pulumi-k8spolicy";
import * as workloads from "./sdks/nodejs/index";

const policy = new k8spolicy.admissionregistration.v1.ValidatingAdmissionPolicy("pinned-images", {
    metadata: { name: "pinned-images" },
    spec: {
        matchConstraints: {
            resourceRules: [{ apiGroups: ["apps"], apiVersions: ["v1"], operations: ["CREATE", "UPDATE"], resources: ["deployments"] }],
        },
        variables: [{ name: "pod", expression: "object.spec.template.spec" }],
        validations: [{
            expression: "(variables.pod.containers + variables.pod.?initContainers.orValue([])).all(c, !c.image.endsWith(':latest'))",
            message: "images must not use the tag latest",
        }],
    },
});

new k8spolicy.admissionregistration.v1.ValidatingAdmissionPolicyBinding("pinned-images", {
    metadata: { name: "pinned-images" },
    spec: { policyName: policy.metadata.name, validationActions: ["Deny"] },
});

// Doomed: the policy above denies it.
new workloads.apps.v1.Deployment("scanner", {
    metadata: { name: "scanner", namespace: "default" },
    spec: {
        selector: { matchLabels: { app: "scanner" } },
        template: {
            metadata: { labels: { app: "scanner" } },
            spec: { containers: [{ name: "scanner", image: "scanner:latest" }] },
        },
    },
});

// A lock-out: it fails closed on every pod, so once its own pods are down they can never start again.
new k8spolicy.admissionregistration.v1.ValidatingWebhookConfiguration("scanner", {
    metadata: { name: "scanner" },
    webhooks: [{
        name: "scanner.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        failurePolicy: "Fail",
        clientConfig: { service: { namespace: "default", name: "scanner" } },
        rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    }],
});

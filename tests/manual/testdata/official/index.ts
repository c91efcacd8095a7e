import * as kubernetes from "@pulumi/kubernetes";

new kubernetes.policy.v1.PodDisruptionBudget("web", {
    metadata: { namespace: "default" },
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: "web" } } },
});

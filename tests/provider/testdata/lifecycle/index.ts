import * as pulumi from "@pulumi/pulumi";
import * as k8s from "pulumi-k8spolicy";

const config = new pulumi.Config();
const beta = config.require("version") === "v1beta1";
const api = beta ? k8s.admissionregistration.v1beta1 : k8s.admissionregistration.v1;
const args = {
    metadata: { name: config.require("name") },
    webhooks: [{
        name: "a.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None" as const,
        timeoutSeconds: config.requireNumber("timeout"),
        clientConfig: { url: "https://127.0.0.1:9/" },
    }],
};

const validating = new api.ValidatingWebhookConfiguration("validating", args);
new api.MutatingWebhookConfiguration("mutating", args);
const existing = api.ValidatingWebhookConfiguration.get("existing", config.require("existing"));

export const apiVersion = validating.apiVersion;
export const failurePolicy = validating.webhooks[0].failurePolicy;
export const existingWebhook = existing.webhooks[0].name;

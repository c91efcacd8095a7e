package analyzer

import (
	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// podOf returns the pod that a workload's controller would create, or nil. A server admits a Deployment whose
// pods it will deny, and then the rollout hangs with no error in Pulumi.
func podOf(workload map[string]any) map[string]any {
	apiVersion, kind := value.At[string](workload, "apiVersion"), value.At[string](workload, "kind")
	template, owner := descend(workload, "spec", "template"), kind
	switch apiVersion + " " + kind {
	case "apps/v1 Deployment":
		owner = "ReplicaSet"
	case "batch/v1 CronJob":
		template, owner = descend(workload, "spec", "jobTemplate", "spec", "template"), "Job"
	case "apps/v1 ReplicaSet", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "batch/v1 Job", "v1 ReplicationController":
	default:
		return nil
	}
	return map[string]any{
		"apiVersion": "v1",
		"kind":       "Pod",
		"metadata": map[string]any{
			"name":        admission.UnknownValue,
			"namespace":   descend(workload, "metadata", "namespace"),
			"labels":      descend(template, "metadata", "labels"),
			"annotations": descend(template, "metadata", "annotations"),
			"ownerReferences": []any{map[string]any{
				"apiVersion": apiVersion, "kind": owner, "controller": true, "blockOwnerDeletion": true,
				"name": admission.UnknownValue, "uid": admission.UnknownValue,
			}},
		},
		"spec": descend(template, "spec"),
	}
}

// descend returns the value under the keys. Whatever lies inside an unknown value is unknown.
func descend(v any, keys ...string) any {
	for _, key := range keys {
		if v != admission.UnknownValue {
			v = value.At[any](v, key)
		}
	}
	return v
}

// Typed Pulumi resources for these Kubernetes API groups: admissionregistration.k8s.io, core, policy, policy.open-cluster-management.io.
package k8spolicy

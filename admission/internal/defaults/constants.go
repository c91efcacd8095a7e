package defaults

import (
	apps "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	discovery "k8s.io/api/discovery/v1"
	networking "k8s.io/api/networking/v1"
	rbac "k8s.io/api/rbac/v1"
	scheduling "k8s.io/api/scheduling/v1"
	storage "k8s.io/api/storage/v1"
)

const (
	tcp       = `{"protocol": "TCP"}`
	fileMode  = `{"defaultMode": 420}`
	container = `{"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}`
	iscsi     = `{"iscsiInterface": "default"}`
	rbd       = `{"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"}`
	scaleIO   = `{"storageMode": "ThinProvisioned", "fsType": "xfs"}`
)

// constantDefaults are those that depend on no other field, by a pointer of the type that has them.
func constantDefaults() map[any]string {
	return map[any]string{
		&core.PodSpec{}: `{"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "securityContext": {},
			"terminationGracePeriodSeconds": 30, "schedulerName": "default-scheduler"}`,
		&core.Container{}:                     container,
		&core.EphemeralContainerCommon{}:      container,
		&core.ContainerPort{}:                 tcp,
		&core.Probe{}:                         `{"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}`,
		&core.HTTPGetAction{}:                 `{"path": "/", "scheme": "HTTP"}`,
		&core.GRPCAction{}:                    `{"service": ""}`,
		&core.ObjectFieldSelector{}:           `{"apiVersion": "v1"}`,
		&core.FileKeySelector{}:               `{"optional": false}`,
		&core.SecretVolumeSource{}:            fileMode,
		&core.ConfigMapVolumeSource{}:         fileMode,
		&core.DownwardAPIVolumeSource{}:       fileMode,
		&core.ProjectedVolumeSource{}:         fileMode,
		&core.ServiceAccountTokenProjection{}: `{"expirationSeconds": 3600}`,
		&core.HostPathVolumeSource{}:          `{"type": ""}`,
		&core.ISCSIVolumeSource{}:             iscsi,
		&core.ISCSIPersistentVolumeSource{}:   iscsi,
		&core.RBDVolumeSource{}:               rbd,
		&core.RBDPersistentVolumeSource{}:     rbd,
		&core.ScaleIOVolumeSource{}:           scaleIO,
		&core.ScaleIOPersistentVolumeSource{}: scaleIO,
		&core.AzureDiskVolumeSource{}:         `{"cachingMode": "ReadWrite", "fsType": "ext4", "readOnly": false, "kind": "Shared"}`,

		&core.ServiceSpec{}:                 `{"type": "ClusterIP", "sessionAffinity": "None"}`,
		&core.ServicePort{}:                 tcp,
		&core.SessionAffinityConfig{}:       `{"clientIP": {}}`,
		&core.ClientIPConfig{}:              `{"timeoutSeconds": 10800}`,
		&core.EndpointPort{}:                tcp,
		&core.Secret{}:                      `{"type": "Opaque"}`,
		&core.NamespaceStatus{}:             `{"phase": "Active"}`,
		&core.PersistentVolumeSpec{}:        `{"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"}`,
		&core.PersistentVolumeStatus{}:      `{"phase": "Pending"}`,
		&core.PersistentVolumeClaimSpec{}:   `{"volumeMode": "Filesystem"}`,
		&core.PersistentVolumeClaimStatus{}: `{"phase": "Pending"}`,
		&core.ReplicationControllerSpec{}:   `{"replicas": 1}`,

		&apps.DeploymentSpec{}:                   `{"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600}`,
		&apps.DeploymentStrategy{}:               `{"type": "RollingUpdate"}`,
		&apps.RollingUpdateDeployment{}:          `{"maxUnavailable": "25%", "maxSurge": "25%"}`,
		&apps.DaemonSetSpec{}:                    `{"revisionHistoryLimit": 10}`,
		&apps.DaemonSetUpdateStrategy{}:          `{"type": "RollingUpdate"}`,
		&apps.RollingUpdateDaemonSet{}:           `{"maxUnavailable": 1, "maxSurge": 0}`,
		&apps.ReplicaSetSpec{}:                   `{"replicas": 1}`,
		&apps.RollingUpdateStatefulSetStrategy{}: `{"partition": 0}`,
		&apps.StatefulSetSpec{}: `{"replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady",
			"persistentVolumeClaimRetentionPolicy": {}}`,
		&apps.StatefulSetPersistentVolumeClaimRetentionPolicy{}: `{"whenDeleted": "Retain", "whenScaled": "Retain"}`,

		&batch.CronJobSpec{}: `{"concurrencyPolicy": "Allow", "suspend": false,
			"successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1}`,
		&batch.PodFailurePolicyOnPodConditionsPattern{}: `{"status": "True"}`,

		&autoscalingv1.HorizontalPodAutoscalerSpec{}: `{"minReplicas": 1}`,
		&autoscalingv2.HorizontalPodAutoscalerSpec{}: `{"minReplicas": 1,
			"metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}]}`,
		&autoscalingv2.HorizontalPodAutoscalerBehavior{}: `{"scaleUp": {}, "scaleDown": {}}`,

		&discovery.EndpointPort{}:                     `{"name": "", "protocol": "TCP"}`,
		&networking.NetworkPolicyPort{}:               tcp,
		&networking.IngressClassParametersReference{}: `{"scope": "Cluster"}`,
		&rbac.RoleRef{}:                               `{"apiGroup": "rbac.authorization.k8s.io"}`,
		&scheduling.PriorityClass{}:                   `{"preemptionPolicy": "PreemptLowerPriority"}`,
		&storage.StorageClass{}:                       `{"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}`,
		&storage.CSIDriverSpec{}: `{"attachRequired": true, "podInfoOnMount": false, "storageCapacity": false, "seLinuxMount": false,
			"fsGroupPolicy": "ReadWriteOnceWithFSType", "volumeLifecycleModes": ["Persistent"], "requiresRepublish": false}`,
	}
}

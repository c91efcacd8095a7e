package defaults

import (
	"cmp"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const rollingUpdate = `{"rollingUpdate": {}}`

// deriveWorkload sets the defaults of workloads and their autoscalers that depend on other fields.
func deriveWorkload(pointer any) {
	switch o := pointer.(type) {
	case *apps.DeploymentStrategy:
		if o.Type == apps.RollingUpdateDeploymentStrategyType {
			unset(o, rollingUpdate)
		}
	case *apps.DaemonSet:
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, apps.DeprecatedTemplateGeneration, cmp.Or(o.Annotations[apps.DeprecatedTemplateGeneration], "0"))
	case *apps.DaemonSetUpdateStrategy:
		if o.Type == apps.RollingUpdateDaemonSetStrategyType {
			unset(o, rollingUpdate)
		}
	case *apps.StatefulSetUpdateStrategy:
		if o.Type == "" {
			unset(o, `{"type": "RollingUpdate", "rollingUpdate": {}}`)
		}
	case *apps.StatefulSetSpec:
		for i := range o.VolumeClaimTemplates {
			o.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
		}
	case *core.ReplicationController:
		if template := o.Spec.Template; template != nil {
			inherit(&o.Spec.Selector, template.Labels)
			inherit(&o.Labels, template.Labels)
		}
	case *batch.Job:
		deriveJob(o)
	case *autoscaling.HorizontalPodAutoscalerBehavior:
		unset(o.ScaleUp, `{"stabilizationWindowSeconds": 0, "selectPolicy": "Max",
			"policies": [{"type": "Pods", "value": 4, "periodSeconds": 15}, {"type": "Percent", "value": 100, "periodSeconds": 15}]}`)
		unset(o.ScaleDown, `{"selectPolicy": "Max", "policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}]}`)
	}
}

// deriveJob is for a Job alone: a CronJob's template gets none of this.
func deriveJob(job *batch.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		unset(spec, `{"parallelism": 1, "completions": 1}`)
	}
	if spec.BackoffLimitPerIndex != nil {
		unset(spec, `{"backoffLimit": 2147483647}`)
	}
	if spec.PodFailurePolicy != nil {
		unset(spec, `{"podReplacementPolicy": "Failed"}`)
	}
	unset(spec, `{"backoffLimit": 6, "podReplacementPolicy": "TerminatingOrFailed", "completionMode": "NonIndexed",
		"suspend": false, "manualSelector": false}`)
	inherit(&job.Labels, spec.Template.Labels)
}

// inherit shares the map, as the server does: labels that it later adds to a Job's template show on the Job too.
func inherit(labels *map[string]string, from map[string]string) {
	if len(*labels) == 0 {
		*labels = from
	}
}

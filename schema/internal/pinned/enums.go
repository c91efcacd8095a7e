package pinned

import (
	"path"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// enumField is an enum, and the field that holds it in each type whose ID matches a pattern.
type enumField struct{ types, field, name, values string }

const (
	admission = "admissionregistration.k8s.io/*:"
	podPolicy = "policy/v1beta1:"
)

// enumFields has every enum of the built-in Kubernetes groups, since servers mark them in some versions only and name
// none. A later entry wins.
var enumFields = []enumField{
	{admission + "*", "failurePolicy", "FailurePolicy", "Fail Ignore"},
	{admission + "*", "matchPolicy", "MatchPolicy", "Equivalent Exact"},
	{admission + "*", "sideEffects", "SideEffectClass", "None NoneOnDryRun Some Unknown"},
	// Servers list all four for v1, but refuse to create the last two.
	{"admissionregistration.k8s.io/v1:*", "sideEffects", "SideEffectClass", "None NoneOnDryRun"},
	{admission + "*", "reinvocationPolicy", "ReinvocationPolicy", "IfNeeded Never"},
	{admission + "*", "operations", "Operation", "* CONNECT CREATE DELETE UPDATE"},
	{admission + "*", "scope", "Scope", "* Cluster Namespaced"},
	{admission + "*", "validationActions", "ValidationAction", "Audit Deny Warn"},
	{admission + "*", "parameterNotFoundAction", "ParameterNotFoundAction", "Allow Deny"},
	{admission + "*", "patchType", "PatchType", "ApplyConfiguration JSONPatch"},
	{admission + "Validation", "reason", "ValidationReason", "Forbidden Invalid RequestEntityTooLarge Unauthorized"},
	{"policy/*:*", "unhealthyPodEvictionPolicy", "UnhealthyPodEvictionPolicy", "AlwaysAllow IfHealthyBudget"},
	{podPolicy + "FSGroupStrategyOptions", "rule", "GroupStrategy", "MayRunAs MustRunAs RunAsAny"},
	{podPolicy + "RunAsGroupStrategyOptions", "rule", "GroupStrategy", "MayRunAs MustRunAs RunAsAny"},
	{podPolicy + "SupplementalGroupsStrategyOptions", "rule", "GroupStrategy", "MayRunAs MustRunAs RunAsAny"},
	{podPolicy + "RunAsUserStrategyOptions", "rule", "RunAsUserStrategy", "MustRunAs MustRunAsNonRoot RunAsAny"},
	{podPolicy + "SELinuxStrategyOptions", "rule", "SELinuxStrategy", "MustRunAs RunAsAny"},
	{podPolicy + "PodSecurityPolicySpec", "allowedProcMountTypes", "ProcMountType", "Default Unmasked"},
	{podPolicy + "PodSecurityPolicySpec", "volumes", "VolumeType", "* awsElasticBlockStore azureDisk azureFile cephFS" +
		" cinder configMap csi downwardAPI emptyDir ephemeral fc flexVolume flocker gcePersistentDisk gitRepo glusterfs" +
		" hostPath iscsi nfs none persistentVolumeClaim photonPersistentDisk portworxVolume projected quobyte rbd" +
		" scaleIO secret storageos vsphereVolume"},
	{"meta/v1:LabelSelectorRequirement", "operator", "LabelSelectorOperator", "DoesNotExist Exists In NotIn"},
	{"meta/v1:Condition", "status", "ConditionStatus", "False True Unknown"},
	{"meta/v1:ManagedFieldsEntry", "operation", "ManagedFieldsOperation", "Apply Update"},
}

// deprecatedValues has, by the enum's name, the values that programs may name and should not.
var deprecatedValues = map[string]map[string]string{
	"ValidationReason": {"Unauthorized": "Kubernetes documents this reason, but its API servers refuse it. Use Forbidden."},
}

func markEnums(api *model.API) {
	enums := map[model.TypeID]*model.Type{}
	for _, entry := range enumFields {
		for id, t := range api.Types {
			field := t.Field(entry.field)
			if matches, _ := path.Match(entry.types, string(id)); !matches || field == nil {
				continue
			}
			module, _ := id.Split()
			enum := model.TypeID(module + ":" + entry.name)
			enums[enum] = &model.Type{Description: "The values of `" + entry.field + "`.", Enum: strings.Fields(entry.values)}
			*graph.Leaf(&field.Shape) = model.Shape{Form: model.Named, Ref: enum}
		}
	}
	for id, enum := range enums {
		if _, name := id.Split(); deprecatedValues[name] != nil {
			enum.Deprecated = deprecatedValues[name]
		}
		api.Types[id] = enum
	}
}

package defaults

import (
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	rbac "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// deriveOther sets the remaining defaults that depend on other fields.
func deriveOther(pointer any) {
	switch o := pointer.(type) {
	case *core.ServiceSpec:
		deriveService(o)
	case *core.ServicePort:
		if o.TargetPort.IntVal == 0 && o.TargetPort.StrVal == "" {
			o.TargetPort = intstr.FromInt32(o.Port)
		}
	case *core.Namespace:
		if o.Name != "" {
			metav1.SetMetaDataLabel(&o.ObjectMeta, core.LabelMetadataName, o.Name)
		}
	case *core.Secret:
		for key, text := range o.StringData {
			unset(o, `{"data": {}}`)
			o.Data[key] = []byte(text)
		}
		o.StringData = nil
	case *core.LimitRangeItem:
		if o.Type == core.LimitTypeContainer {
			o.Default = completed(o.Default, o.Max)
			o.DefaultRequest = completed(o.DefaultRequest, o.Default, o.Min)
		}
	case *networking.NetworkPolicySpec:
		if len(o.PolicyTypes) == 0 {
			o.PolicyTypes = []networking.PolicyType{networking.PolicyTypeIngress}
			if len(o.Egress) > 0 {
				o.PolicyTypes = append(o.PolicyTypes, networking.PolicyTypeEgress)
			}
		}
	case *rbac.Subject:
		if o.APIGroup == "" && (o.Kind == rbac.UserKind || o.Kind == rbac.GroupKind) {
			o.APIGroup = rbac.GroupName
		}
	}
}

func deriveService(spec *core.ServiceSpec) {
	if spec.SessionAffinity == core.ServiceAffinityClientIP {
		unset(spec, `{"sessionAffinityConfig": {}}`)
	} else {
		spec.SessionAffinityConfig = nil
	}
	if spec.Type == core.ServiceTypeExternalName {
		return
	}
	unset(spec, `{"internalTrafficPolicy": "Cluster"}`)
	if spec.Type != core.ServiceTypeClusterIP || len(spec.ExternalIPs) > 0 {
		unset(spec, `{"externalTrafficPolicy": "Cluster"}`)
	}
	if spec.Type == core.ServiceTypeLoadBalancer {
		unset(spec, `{"allocateLoadBalancerNodePorts": true}`)
	}
}

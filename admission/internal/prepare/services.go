package prepare

import (
	"cmp"
	"strconv"

	core "k8s.io/api/core/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// completeService records the addresses and ports that the server allocates. Its own code for this needs etcd.
func completeService(spec *core.ServiceSpec, unknowns *unknown.Tree) *unknown.Tree {
	if spec.Type == core.ServiceTypeExternalName {
		return unknowns
	}
	if spec.IPFamilyPolicy == nil {
		spec.IPFamilyPolicy = new(core.IPFamilyPolicySingleStack)
		if spec.ClusterIP == core.ClusterIPNone && len(spec.Selector) == 0 {
			spec.IPFamilyPolicy = new(core.IPFamilyPolicyRequireDualStack)
		}
	}
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	for field, missing := range map[string]bool{
		"clusterIP":           spec.ClusterIP == "",
		"clusterIPs":          spec.ClusterIP == "",
		"ipFamilies":          len(spec.IPFamilies) == 0,
		"healthCheckNodePort": needsHealthCheck(spec) && spec.HealthCheckNodePort == 0,
	} {
		if missing {
			unknowns = unknowns.With(assigned, "spec", field)
		}
	}
	for i, port := range spec.Ports {
		if port.NodePort == 0 && (needsNodePorts(spec) || unknowns.At("spec", "type") != nil) {
			unknowns = unknowns.With(assigned, "spec", "ports", strconv.Itoa(i), "nodePort")
		}
	}
	return unknowns
}

func keepAllocations(spec, old *core.ServiceSpec) {
	if spec.Type == core.ServiceTypeExternalName {
		return
	}
	spec.ClusterIP = cmp.Or(spec.ClusterIP, old.ClusterIP)
	spec.IPFamilyPolicy = cmp.Or(spec.IPFamilyPolicy, old.IPFamilyPolicy)
	if len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = old.ClusterIPs
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = old.IPFamilies
	}
	if needsHealthCheck(spec) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, old.HealthCheckNodePort)
	}
	for i := range spec.Ports {
		for _, before := range old.Ports {
			if port := &spec.Ports[i]; port.Name == before.Name && needsNodePorts(spec) {
				port.NodePort = cmp.Or(port.NodePort, before.NodePort)
			}
		}
	}
}

func needsNodePorts(spec *core.ServiceSpec) bool {
	return spec.Type == core.ServiceTypeNodePort || spec.Type == core.ServiceTypeLoadBalancer && *spec.AllocateLoadBalancerNodePorts
}

func needsHealthCheck(spec *core.ServiceSpec) bool {
	return spec.Type == core.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == core.ServiceExternalTrafficPolicyLocal
}

package prepare

import (
	"context"
	"sync"

	core "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/registry/rest"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apiserverinternal/storageversion"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/certificates/podcertificaterequest"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/coordination/leasecandidate"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/lifecycle/eviction"
	"k8s.io/kubernetes/pkg/registry/lifecycle/evictionrequest"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourcepoolstatusrequest"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/compositepodgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/podgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/scheduling/workload"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
	"k8s.io/kubernetes/pkg/registry/storagemigration/storagemigration"
	"k8s.io/utils/clock"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
)

// strategiesOf returns none for a kind that is not stored, such as a review, or that nothing defines.
func strategiesOf(kind *kinds.Kind) (kinds.Strategies, error) {
	if kind.Custom != nil {
		return kind.Custom.Strategies()
	}
	if !kind.Typed() {
		return kinds.Strategies{}, nil
	}
	return builtinStrategies()[kind.GroupKind().String()], nil
}

type updates = map[string]rest.RESTUpdateStrategy

func only(main rest.RESTCreateUpdateStrategy) kinds.Strategies {
	return kinds.Strategies{Main: main}
}

func withStatus(main rest.RESTCreateUpdateStrategy, status rest.RESTUpdateStrategy) kinds.Strategies {
	return kinds.Strategies{Main: main, Subresources: updates{"status": status}}
}

// builtinStrategies lists what the server wires to etcd one kind at a time. Whether a user may make a request is not
// simulated, so the strategies that ask about that get no authorizer, or one that allows all.
var builtinStrategies = sync.OnceValue(func() map[string]kinds.Strategies {
	// Every distribution starts its server with --allow-privileged.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
	var (
		allowAll            = authorizerfactory.NewAlwaysAllowAuthorizer()
		now                 = clock.RealClock{}
		extensions          = kinds.SchemeOf("apiextensions.k8s.io")
		policies            = validatingadmissionpolicy.NewStrategy(nil, nil)
		certificateRequests = podcertificaterequest.NewStrategy()
		claims              = resourceclaim.NewStrategy(namespaceClient{}, allowAll)
		podGroups           = podgroup.NewStrategy()
		compositeGroups     = compositepodgroup.NewStrategy()
		evictions           = eviction.NewStrategy(now)
		evictionRequests    = evictionrequest.NewStrategy()
	)
	return map[string]kinds.Strategies{
		"ConfigMap":           only(configmap.Strategy),
		"Endpoints":           only(endpoint.Strategy),
		"Event":               only(event.Strategy),
		"Event.events.k8s.io": only(event.Strategy),
		"LimitRange":          only(limitrange.Strategy),
		"Namespace": {Main: namespace.Strategy, Subresources: updates{
			"status": namespace.StatusStrategy, "finalize": namespace.FinalizeStrategy,
		}},
		"Node":                  withStatus(node.Strategy, node.StatusStrategy),
		"PersistentVolume":      withStatus(persistentvolume.Strategy, persistentvolume.StatusStrategy),
		"PersistentVolumeClaim": withStatus(persistentvolumeclaim.Strategy, persistentvolumeclaim.StatusStrategy),
		"Pod": {Main: pod.Strategy, Subresources: updates{
			"status": pod.StatusStrategy, "ephemeralcontainers": pod.EphemeralContainersStrategy, "resize": pod.ResizeStrategy,
		}},
		"PodTemplate":           only(podtemplate.Strategy),
		"ReplicationController": withStatus(replicationcontroller.Strategy, replicationcontroller.StatusStrategy),
		"ResourceQuota":         withStatus(resourcequota.Strategy, resourcequota.StatusStrategy),
		"Secret":                only(secret.Strategy),
		"Service":               withStatus(service.Strategy, service.StatusStrategy),
		"ServiceAccount":        only(serviceaccount.Strategy),
		"MutatingWebhookConfiguration.admissionregistration.k8s.io":   only(mutatingwebhookconfiguration.Strategy),
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io": only(validatingwebhookconfiguration.Strategy),
		"ControllerRevision.apps":                                     only(controllerrevision.Strategy),
		"DaemonSet.apps":                                              withStatus(daemonset.Strategy, daemonset.StatusStrategy),
		"Deployment.apps":                                             withStatus(deployment.Strategy, deployment.StatusStrategy),
		"ReplicaSet.apps":                                             withStatus(replicaset.Strategy, replicaset.StatusStrategy),
		"StatefulSet.apps":                                            withStatus(statefulset.Strategy, statefulset.StatusStrategy),
		"HorizontalPodAutoscaler.autoscaling":                         withStatus(horizontalpodautoscaler.Strategy, horizontalpodautoscaler.StatusStrategy),
		"CronJob.batch":                                               withStatus(cronjob.Strategy, cronjob.StatusStrategy),
		"Job.batch":                                                   withStatus(job.Strategy, job.StatusStrategy),
		"CertificateSigningRequest.certificates.k8s.io": {Main: certificates.Strategy, Subresources: updates{
			"status": certificates.StatusStrategy, "approval": certificates.ApprovalStrategy,
		}},
		"ClusterTrustBundle.certificates.k8s.io":                  only(clustertrustbundle.Strategy),
		"Lease.coordination.k8s.io":                               only(lease.Strategy),
		"LeaseCandidate.coordination.k8s.io":                      only(leasecandidate.Strategy),
		"EndpointSlice.discovery.k8s.io":                          only(endpointslice.Strategy),
		"FlowSchema.flowcontrol.apiserver.k8s.io":                 withStatus(flowschema.Strategy, flowschema.StatusStrategy),
		"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io": withStatus(prioritylevelconfiguration.Strategy, prioritylevelconfiguration.StatusStrategy),
		"StorageVersion.internal.apiserver.k8s.io":                withStatus(storageversion.Strategy, storageversion.StatusStrategy),
		"Ingress.networking.k8s.io":                               withStatus(ingress.Strategy, ingress.StatusStrategy),
		"IngressClass.networking.k8s.io":                          only(ingressclass.Strategy),
		"IPAddress.networking.k8s.io":                             only(ipaddress.Strategy),
		"NetworkPolicy.networking.k8s.io":                         only(networkpolicy.Strategy),
		"ServiceCIDR.networking.k8s.io":                           withStatus(servicecidr.Strategy, servicecidr.StatusStrategy),
		"RuntimeClass.node.k8s.io":                                only(runtimeclass.Strategy),
		"PodDisruptionBudget.policy":                              withStatus(poddisruptionbudget.Strategy, poddisruptionbudget.StatusStrategy),
		"ClusterRole.rbac.authorization.k8s.io":                   only(clusterrole.Strategy),
		"ClusterRoleBinding.rbac.authorization.k8s.io":            only(clusterrolebinding.Strategy),
		"Role.rbac.authorization.k8s.io":                          only(role.Strategy),
		"RoleBinding.rbac.authorization.k8s.io":                   only(rolebinding.Strategy),
		"DeviceClass.resource.k8s.io":                             only(deviceclass.Strategy),
		"DeviceTaintRule.resource.k8s.io":                         withStatus(devicetaintrule.Strategy, devicetaintrule.StatusStrategy),
		"ResourcePoolStatusRequest.resource.k8s.io":               withStatus(resourcepoolstatusrequest.Strategy, resourcepoolstatusrequest.StatusStrategy),
		"ResourceSlice.resource.k8s.io":                           only(resourceslice.Strategy),
		"PriorityClass.scheduling.k8s.io":                         only(priorityclass.Strategy),
		"Workload.scheduling.k8s.io":                              only(workload.Strategy),
		"CSIDriver.storage.k8s.io":                                only(csidriver.Strategy),
		"CSINode.storage.k8s.io":                                  withStatus(csinode.Strategy, csinode.StatusStrategy),
		"CSIStorageCapacity.storage.k8s.io":                       only(csistoragecapacity.Strategy),
		"StorageClass.storage.k8s.io":                             only(storageclass.Strategy),
		"VolumeAttachment.storage.k8s.io":                         withStatus(volumeattachment.Strategy, volumeattachment.StatusStrategy),
		"VolumeAttributesClass.storage.k8s.io":                    only(volumeattributesclass.Strategy),
		"StorageVersionMigration.storagemigration.k8s.io":         withStatus(storagemigration.Strategy, storagemigration.StatusStrategy),

		"APIService.apiregistration.k8s.io":             withStatus(apiservice.NewStrategy(extensions), apiservice.NewStatusStrategy(extensions)),
		"CustomResourceDefinition.apiextensions.k8s.io": withStatus(customresourcedefinition.NewStrategy(extensions), customresourcedefinition.NewStatusStrategy(extensions)),

		"MutatingAdmissionPolicy.admissionregistration.k8s.io":          only(mutatingadmissionpolicy.NewStrategy(nil, nil)),
		"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io":   only(mutatingadmissionpolicybinding.NewStrategy(nil, nil, nil)),
		"ValidatingAdmissionPolicy.admissionregistration.k8s.io":        withStatus(policies, validatingadmissionpolicy.NewStatusStrategy(policies)),
		"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": only(validatingadmissionpolicybinding.NewStrategy(nil, nil, nil)),

		"PodCertificateRequest.certificates.k8s.io": withStatus(certificateRequests, podcertificaterequest.NewStatusStrategy(certificateRequests, allowAll, now)),
		"Eviction.lifecycle.k8s.io":                 withStatus(evictions, eviction.NewStatusStrategy(evictions)),
		"EvictionRequest.lifecycle.k8s.io":          withStatus(evictionRequests, evictionrequest.NewStatusStrategy(evictionRequests)),
		"ResourceClaim.resource.k8s.io":             withStatus(claims, resourceclaim.NewStatusStrategy(claims)),
		"ResourceClaimTemplate.resource.k8s.io":     only(resourceclaimtemplate.NewStrategy(namespaceClient{})),
		"CompositePodGroup.scheduling.k8s.io":       withStatus(compositeGroups, compositepodgroup.NewStatusStrategy(compositeGroups)),
		"PodGroup.scheduling.k8s.io":                withStatus(podGroups, podgroup.NewStatusStrategy(podGroups)),
	}
})

// namespaceClient lets strategies, which all engines share, get a namespace from the lister in a request's context.
type namespaceClient struct {
	coreclient.NamespaceInterface // nil: only Get is called
}

type namespacesKey struct{}

func (namespaceClient) Get(ctx context.Context, name string, _ metav1.GetOptions) (*core.Namespace, error) {
	return ctx.Value(namespacesKey{}).(listers.NamespaceLister).Get(name)
}

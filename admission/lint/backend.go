package lint

import (
	"cmp"
	"fmt"
	"slices"

	core "k8s.io/api/core/v1"
	discovery "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var serviceKind = schema.GroupKind{Kind: "Service"}

type serviceName struct{ namespace, name string }

func (n serviceName) String() string { return n.namespace + "/" + n.name }

func serviceOf(hook *webhook) (name serviceName, named bool) {
	if service := hook.ClientConfig.Service; service != nil {
		name = serviceName{service.Namespace, service.Name}
	}
	return name, name.namespace != ""
}

// service returns the given Service of a name, or nil if there is none or only a patch.
func (w *world) service(name serviceName) *subject {
	for s := range w.subjectsOf(w.Named(serviceKind, name.name)) {
		if s.namespace() == name.namespace && !s.Patch {
			return s
		}
	}
	return nil
}

// backend is some of the pods behind a Service.
type backend struct {
	// service has the labels of the Service's EndpointSlices.
	pods, service labelSet
	// kind is that of the pods' workload. A workload that was not given is assumed to be a Deployment.
	kind string
}

// backendsOf returns the pods that a Service selects, as far as the given objects show them.
func (w *world) backendsOf(name serviceName) []backend {
	var selector labels.Set
	s := w.service(name)
	if s == nil || !s.read(&selector, "spec", "selector") {
		return []backend{{kind: "Deployment"}}
	} else if len(selector) == 0 {
		return nil
	}
	ofSlices := s.labels()
	ofSlices.values = labels.Merge(ofSlices.values, labels.Set{
		discovery.LabelServiceName: name.name, discovery.LabelManagedBy: "endpointslice-controller.k8s.io",
	})
	backends := []backend{{labelSet{values: selector}, ofSlices, "Deployment"}}
	for group := range w.pods.selected(name.namespace, selector.AsSelectorPreValidated()) {
		backends[0].kind = ""
		backends = append(backends, backend{group.labels, ofSlices, group.owner.Kind})
	}
	return backends
}

// checkBackend finds a webhook that has nothing to call.
func (s *subject) checkBackend(w *world, hook *webhook, path string) {
	name, named := serviceOf(hook)
	at := path + ".clientConfig.service"
	if !named || name.name == "" || s.basic || !s.knows(at) {
		return
	}
	consequence := "Every call to the webhook fails"
	if s.failsClosed(hook, path) {
		consequence += ", and it fails closed, so every request that it matches is denied"
	} else if s.knows(path + ".failurePolicy") {
		consequence += ", and failurePolicy is Ignore, so it enforces nothing"
	}
	report := func(field, problem, fix string) {
		s.advise(backendMissing, at+field, problem+". "+consequence+". "+fix+".")
	}

	service := w.service(name)
	if service == nil {
		if w.lacksService(name) {
			report(".name", fmt.Sprintf("There is no Service %s", name), "Correct the name, deploy the Service, or remove the webhook")
		}
		return
	}
	var spec core.ServiceSpec
	if !service.read(&spec, "spec") || spec.Type == core.ServiceTypeExternalName {
		return
	}
	port := *hook.ClientConfig.Service.Port
	if s.knows(at+".port") && len(spec.Ports) > 0 && !slices.ContainsFunc(spec.Ports, func(p core.ServicePort) bool { return p.Port == port }) {
		report(".port", fmt.Sprintf("The Service %s has no port %d", name, port),
			fmt.Sprintf("Set port to one of the Service's own, such as %d, not to its targetPort", spec.Ports[0].Port))
	}
	if len(spec.Selector) == 0 || !w.knowsPods(name.namespace) {
		return
	}
	selector := labels.SelectorFromValidatedSet(spec.Selector)
	groups := slices.Collect(w.pods.selected(name.namespace, selector))
	if !w.maySelect(name.namespace, selector) {
		report("", fmt.Sprintf("The Service %s selects the pods of no workload", name),
			"Make the Service's selector match the labels of the backend's pod template, or deploy the backend")
	} else if len(groups) > 0 && !slices.ContainsFunc(groups, func(group *podGroup) bool { return group.replicas != 0 }) {
		report("", fmt.Sprintf("The Service %s selects only workloads with no replicas", name), "Scale the backend up, or remove the webhook")
	}
}

// lacksService reports whether a Service surely does not exist: the Services of its namespace were given, and none of
// them can have its name.
func (w *world) lacksService(name serviceName) bool {
	// A Service with no namespace may be applied to any namespace, and a patch implies that its target exists.
	mayBeIt := func(s *subject) bool { return cmp.Or(s.meta.Namespace, name.namespace) == name.namespace }
	return !w.hasUnnamed(serviceKind) && !w.any(w.Named(serviceKind, name.name), mayBeIt) && (w.listed != nil && w.listed(serviceKind) ||
		w.any(w.OfKind(serviceKind), func(s *subject) bool {
			return s.namespace() == name.namespace && !s.Patch && s.knows("metadata.namespace")
		}))
}

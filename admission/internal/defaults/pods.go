package defaults

import (
	"cmp"
	"iter"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// derivePod sets the defaults of a pod's parts that depend on other fields.
func derivePod(pointer any) {
	switch o := pointer.(type) {
	case *core.Pod:
		unset(&o.Spec, `{"enableServiceLinks": true}`)
		for c := range Containers(&o.Spec) {
			c.Resources.Requests = completed(c.Resources.Requests, c.Resources.Limits)
			for i := range c.Ports {
				if port := &c.Ports[i]; o.Spec.HostNetwork && port.HostPort == 0 {
					port.HostPort = port.ContainerPort
				}
			}
		}
	case *core.PodSpec:
		o.ServiceAccountName = cmp.Or(o.ServiceAccountName, o.DeprecatedServiceAccount)
		o.DeprecatedServiceAccount = o.ServiceAccountName
	case *core.Container:
		o.ImagePullPolicy = cmp.Or(o.ImagePullPolicy, pullPolicy(o.Image))
	case *core.EphemeralContainerCommon:
		o.ImagePullPolicy = cmp.Or(o.ImagePullPolicy, pullPolicy(o.Image))
	case *core.ImageVolumeSource:
		o.PullPolicy = cmp.Or(o.PullPolicy, pullPolicy(o.Reference))
	case *core.VolumeSource:
		if *o == (core.VolumeSource{}) {
			o.EmptyDir = &core.EmptyDirVolumeSource{}
		}
	case *core.ResourceRequirements:
		roundUp(o.Limits, o.Requests)
	case *core.VolumeResourceRequirements:
		roundUp(o.Limits, o.Requests)
	}
}

// Containers yields a pod's init containers and then its ordinary ones.
func Containers(spec *core.PodSpec) iter.Seq[*core.Container] {
	return func(yield func(*core.Container) bool) {
		for _, list := range [][]core.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// pullPolicy is Always for the tag "latest", which an image with no tag or digest has too. The server takes a
// reference that it cannot parse to have no such tag.
func pullPolicy(image string) core.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	last := name[strings.LastIndex(name, "/")+1:]
	repository, tag, tagged := strings.Cut(last, ":")
	parses := repository != "" && strings.Trim(repository, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
	if parses && (tag == "latest" || !tagged && !pinned) {
		return core.PullAlways
	}
	return core.PullIfNotPresent
}

// completed adds to a list the resources that only the fallbacks have, the first fallback winning.
func completed(list core.ResourceList, fallbacks ...core.ResourceList) core.ResourceList {
	for _, fallback := range fallbacks {
		for name, quantity := range fallback {
			if list == nil {
				list = core.ResourceList{}
			}
			if _, has := list[name]; !has {
				list[name] = quantity.DeepCopy()
			}
		}
	}
	return list
}

func roundUp(lists ...core.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}

package cluster

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Clients are in-memory clients of the simulated cluster.
type Clients struct {
	Typed   Clientset
	Dynamic *dynamicfake.FakeDynamicClient
}

// Clientset embeds the fake's own type, since informers look for a method of it that is in no interface.
type Clientset struct {
	*fake.Clientset
	namespaces Namespaces
}

// CoreV1 returns a client in which every namespace exists.
func (c Clientset) CoreV1() coreclient.CoreV1Interface {
	return coreClient{c.Clientset.CoreV1(), c.namespaces}
}

type coreClient struct {
	coreclient.CoreV1Interface
	namespaces Namespaces
}

func (c coreClient) Namespaces() coreclient.NamespaceInterface {
	return everyNamespace{c.CoreV1Interface.Namespaces(), c.namespaces}
}

// EmptyClients returns clients that hold nothing but the namespaces, for plugins that read nothing else.
func (c *Cluster) EmptyClients() Clients {
	return Clients{Clientset{fake.NewSimpleClientset(), c.Namespaces()}, dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())}
}

// Clients returns clients with every given object of a defined kind, in the version that it was given in.
func (c *Cluster) Clients() (Clients, error) {
	clients := c.EmptyClients()
	listKinds := map[schema.GroupVersionResource]string{}
	for _, r := range c.Catalog.Resources() {
		listKinds[r.GroupVersionResource()] = r.Kind + "List"
	}
	clients.Dynamic = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), listKinds)
	filled := map[schema.GroupKind]bool{}
	for _, e := range c.Entries {
		if filled[e.GroupKind()] || len(c.Catalog.Versions(e.GroupKind())) == 0 {
			continue
		}
		filled[e.GroupKind()] = true
		for _, item := range c.Load(e.GroupKind().WithVersion("")).Items {
			if err := clients.add(item); err != nil {
				return clients, err
			}
		}
	}
	return clients, nil
}

func (c Clients) add(item *Item) error {
	if !item.Kind.Defined() || item.GetName() == "" {
		return nil
	}
	resource := item.Kind.GroupVersionResource()
	err := c.Dynamic.Tracker().Create(resource, &unstructured.Unstructured{Object: item.Plain}, item.GetNamespace())
	if err == nil && scheme.Scheme.Recognizes(item.Kind.GroupVersionKind) {
		err = c.Typed.Tracker().Create(resource, item.Object, item.GetNamespace())
	}
	return err
}

package store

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

// Clients returns clients that hold nothing until Fill is called.
func (s *Store) Clients() Clients {
	listKinds := map[schema.GroupVersionResource]string{}
	for _, r := range s.Catalog.Resources() {
		listKinds[r.GroupVersionResource()] = r.Kind + "List"
	}
	return Clients{
		Typed:   Clientset{fake.NewSimpleClientset(), s.Namespaces()},
		Dynamic: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), listKinds),
	}
}

// Fill puts every given object of a defined kind into the clients, in the version that it was given in.
func (s *Store) Fill(clients Clients) error {
	for groupKind := range s.given {
		for _, item := range s.Load(groupKind).Items {
			resource := item.Kind.GroupVersionResource()
			if resource.Resource == "" {
				continue
			}
			err := clients.Dynamic.Tracker().Create(resource, &unstructured.Unstructured{Object: item.Plain}, item.GetNamespace())
			if err == nil && scheme.Scheme.Recognizes(item.Kind.GroupVersionKind) {
				err = clients.Typed.Tracker().Create(resource, item.Object, item.GetNamespace())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

package cluster

import (
	"context"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Namespaces is a lister in which every namespace exists. One that was not given has only its name label.
type Namespaces struct {
	given *Set
}

// Namespaces loads the given namespaces.
func (c *Cluster) Namespaces() Namespaces {
	return Namespaces{c.Load(core.SchemeGroupVersion.WithKind("Namespace"))}
}

// Get returns a namespace. It never fails.
func (n Namespaces) Get(name string) (*core.Namespace, error) {
	namespace, _ := n.Lookup(name)
	return namespace, nil
}

// List returns the given namespaces that a selector matches.
func (n Namespaces) List(selector labels.Selector) ([]*core.Namespace, error) {
	var matched []*core.Namespace
	for _, item := range n.given.Items {
		if namespace, ok := item.Object.(*core.Namespace); ok && selector.Matches(labels.Set(namespace.Labels)) {
			matched = append(matched, namespace)
		}
	}
	return matched, nil
}

// Lookup returns a namespace, and whether it was given.
func (n Namespaces) Lookup(name string) (*core.Namespace, bool) {
	if item := n.given.Get("", name); item != nil {
		if namespace, ok := item.Object.(*core.Namespace); ok {
			return namespace, true
		}
	}
	return &core.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{core.LabelMetadataName: name}},
		Spec:       core.NamespaceSpec{Finalizers: []core.FinalizerName{core.FinalizerKubernetes}},
		Status:     core.NamespaceStatus{Phase: core.NamespaceActive},
	}, false
}

// Unknowns returns what is unknown of a namespace.
func (n Namespaces) Unknowns(name string) *unknown.Tree {
	_, given := n.Lookup(name)
	switch {
	case given:
		return n.given.Get("", name).Unknowns
	case n.given.Partial:
		const why = "is not known, since the namespace was not given"
		known := map[string]*unknown.Tree{"name": nil, "labels": unknown.Except(why, map[string]*unknown.Tree{core.LabelMetadataName: nil})}
		return unknown.Except(why, known).Under("metadata")
	}
	return prepare.AssignedMetadata()
}

// everyNamespace makes a client's Get agree with the lister.
type everyNamespace struct {
	coreclient.NamespaceInterface
	lister Namespaces
}

func (e everyNamespace) Get(_ context.Context, name string, _ metav1.GetOptions) (*core.Namespace, error) {
	namespace, _ := e.lister.Lookup(name)
	return namespace.DeepCopy(), nil
}

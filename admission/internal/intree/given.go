package intree

import (
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	node "k8s.io/api/node/v1"
	scheduling "k8s.io/api/scheduling/v1"
	storage "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	systemclasses "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
)

var (
	namespaceKind     = core.SchemeGroupVersion.WithKind("Namespace")
	accountKind       = core.SchemeGroupVersion.WithKind("ServiceAccount")
	limitRangeKind    = core.SchemeGroupVersion.WithKind("LimitRange")
	nodeKind          = core.SchemeGroupVersion.WithKind("Node")
	priorityClassKind = scheduling.SchemeGroupVersion.WithKind("PriorityClass")
	runtimeClassKind  = node.SchemeGroupVersion.WithKind("RuntimeClass")
	storageClassKind  = storage.SchemeGroupVersion.WithKind("StorageClass")
	ingressClassKind  = networking.SchemeGroupVersion.WithKind("IngressClass")
)

// Consulted returns the kinds that the plugins read when an object is created.
func Consulted() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{namespaceKind, accountKind, limitRangeKind, priorityClassKind, runtimeClassKind, storageClassKind, ingressClassKind}
}

// given is the objects that the plugins consult.
type given struct {
	namespaces cluster.Namespaces
	sets       map[schema.GroupVersionKind]*cluster.Set
}

func load(c *cluster.Cluster) given {
	g := given{c.Namespaces(), map[schema.GroupVersionKind]*cluster.Set{}}
	for _, gvk := range append(Consulted(), nodeKind) {
		g.sets[gvk] = c.Load(gvk)
	}
	return g
}

// informers returns a factory whose informers hold the given objects from the start, so that it need not run.
func (g given) informers(client kubernetes.Interface) informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactory(client, 0)
	for gvk, set := range g.sets {
		indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
		if gvk == priorityClassKind {
			for _, class := range systemclasses.SystemPriorityClasses() {
				legacyscheme.Scheme.Default(class)
				_ = indexer.Add(class) // Add fails only on an object with no metadata.
			}
		}
		for _, item := range set.Items {
			if item.Kind.GroupVersionKind == gvk {
				_ = indexer.Add(withCreationTime(item))
			}
		}
		switch gvk {
		case namespaceKind:
			indexer = completeIndexer{indexer, func(name string) any {
				namespace, _ := g.namespaces.Lookup(name)
				return namespace
			}}
		case accountKind:
			indexer = completeIndexer{indexer, bareAccount}
		}
		example, _ := legacyscheme.Scheme.New(gvk)
		factory.InformerFor(example, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
			return filledInformer{indexer: indexer}
		})
	}
	return factory
}

// withCreationTime gives an object that no server has stored a creation time, later than any that one has. The newest
// default class wins, so this makes the last given one win.
func withCreationTime(item *cluster.Item) runtime.Object {
	if created := item.GetCreationTimestamp(); !created.IsZero() {
		return item.Object
	}
	object := item.DeepCopyObject().(kinds.Object)
	object.SetCreationTimestamp(metav1.Date(2200, time.January, 1, 0, 0, item.Index, 0, time.UTC))
	return object
}

func bareAccount(key string) any {
	namespace, name, _ := strings.Cut(key, "/")
	return &core.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

type filledInformer struct {
	cache.SharedIndexInformer // nil: plugins call only the methods below
	indexer                   cache.Indexer
}

func (f filledInformer) GetIndexer() cache.Indexer { return f.indexer }
func (filledInformer) HasSynced() bool             { return true }

// completeIndexer finds every name: an object that was not given is assumed.
type completeIndexer struct {
	cache.Indexer
	assume func(key string) any
}

func (c completeIndexer) GetByKey(key string) (any, bool, error) {
	if object, found, err := c.Indexer.GetByKey(key); found || err != nil {
		return object, found, err
	}
	return c.assume(key), true, nil
}

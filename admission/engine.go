package admission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/informers"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/intree"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policy"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// UnknownValue stands in any object for a value that is not known yet: a scalar, a list or a map.
const UnknownValue = unknown.Value

// Config describes the simulated cluster.
type Config struct {
	// Objects are what the cluster holds: policies, bindings and webhook configurations of any version, parameters,
	// namespaces, CustomResourceDefinitions, and anything that a plugin reads. Of two with one name, the later
	// counts. Maps and lists are map[string]any and []any. The engine does not change them.
	Objects []map[string]any
	// Partial reports whether the cluster may hold more objects of a kind than Objects has. Then a missing parameter,
	// the labels of a missing namespace, a default class and the image pull secrets of a missing service account are
	// unknown. If it is nil, a missing parameter does not exist, and a missing namespace has only its name label.
	Partial func(schema.GroupKind) bool
	// Authorizer answers the permission checks of policies and plugins. If it is nil, their answers are unknown.
	// [NewAuthorizer] makes one from roles or a live server.
	Authorizer authorizer.Authorizer
	// Plugins run in this order, before the policies of each phase.
	Plugins []Plugin
	// Quota is for plugins that want a quota configuration. If it is nil, they get one with no evaluators.
	Quota quota.Configuration
}

// ObjectError says why one of Config.Objects, or the object of a request, cannot be used.
type ObjectError struct {
	// Index is the object's place in Config.Objects. For a request it is 0 for Object and 1 for OldObject.
	Index      int
	Kind, Name string
	// Path is the field at fault, such as spec.validations[0], if the fault is in one field.
	Path string
	Err  error
}

func (e *ObjectError) Error() string {
	if e.Kind == "" || e.Name == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s %q: %v", e.Kind, e.Name, e.Err)
}

func (e *ObjectError) Unwrap() error { return e.Err }

func objectError(index int, object map[string]any, err error) error {
	named := unstructured.Unstructured{Object: object}
	fault := &ObjectError{Index: index, Kind: named.GetKind(), Name: named.GetName(), Err: err}
	if field, ok := errors.AsType[*strictdecode.FieldError](err); ok {
		fault.Path = field.Path
	}
	return fault
}

// objectErrors returns the faults that were found in a cluster's objects, in the order of the objects.
func objectErrors(c *cluster.Cluster, objects []map[string]any) (errs []error) {
	slices.SortStableFunc(c.Faults, func(a, b cluster.Fault) int { return cmp.Compare(a.Index, b.Index) })
	// An object is decoded once for each version that it is wanted in.
	same := func(a, b cluster.Fault) bool { return a.Index == b.Index && a.Err.Error() == b.Err.Error() }
	for _, fault := range slices.CompactFunc(c.Faults, same) {
		errs = append(errs, objectError(fault.Index, objects[fault.Index], fault.Err))
	}
	return errs
}

// Engine is a simulated cluster. It is safe for concurrent use if its plugins are.
type Engine struct {
	catalog        *kinds.Catalog
	namespaces     cluster.Namespaces
	defaultPlugins *intree.Plugins
	chain          chain
	noAuthorizer   bool
	// roster lists every binding, so that an explanation can name those that a request never reached.
	roster []explain.Evaluation

	informers informers.SharedInformerFactory
	drained   chan struct{}
	closing   sync.Once
}

// New compiles the policies and initializes the plugins. If objects are unusable, its error joins an [*ObjectError]
// for each. A plugin that fails its ValidateInitialization is named in the error.
func New(config Config) (*Engine, error) {
	c := cluster.New(config.Objects, config.Partial)
	e := &Engine{
		catalog:        c.Catalog,
		namespaces:     c.Namespaces(),
		defaultPlugins: intree.New(c, config.Authorizer),
		noAuthorizer:   config.Authorizer == nil,
		roster:         policy.Roster(c),
		drained:        make(chan struct{}),
	}
	err := e.start(config, c)
	if err := errors.Join(append([]error{err}, objectErrors(c, config.Objects)...)...); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Close sends the drained notification, and stops the informers that plugins asked for.
func (e *Engine) Close() {
	e.closing.Do(func() {
		close(e.drained)
		e.informers.Shutdown()
	})
}

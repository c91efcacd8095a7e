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

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/intree"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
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
	// and the labels of a missing namespace, are unknown. If it is nil, a missing parameter does not exist, and a
	// missing namespace has only its name label.
	Partial func(schema.GroupKind) bool
	// Authorizer answers the permission checks of policies and plugins. If it is nil, their answers are unknown.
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
	if field, ok := errors.AsType[*kinds.FieldError](err); ok {
		fault.Path = field.Path
	}
	return fault
}

// Engine is a simulated cluster. It is safe for concurrent use if its plugins are.
type Engine struct {
	catalog      *kinds.Catalog
	namespaces   store.Namespaces
	inTree       intree.Plugins
	chain        chain
	noAuthorizer bool

	informers informers.SharedInformerFactory
	drained   chan struct{}
	closing   sync.Once
}

// New compiles the policies and initializes the plugins. If objects are unusable, its error joins an [*ObjectError]
// for each. A plugin that fails its ValidateInitialization is named in the error.
func New(config Config) (*Engine, error) {
	objects := store.New(config.Objects, config.Partial)
	e := &Engine{
		catalog:      objects.Catalog,
		namespaces:   objects.Namespaces(),
		inTree:       intree.New(objects),
		noAuthorizer: config.Authorizer == nil,
		drained:      make(chan struct{}),
	}
	err := e.start(config, objects)
	slices.SortStableFunc(objects.Faults, func(a, b store.Fault) int { return cmp.Compare(a.Index, b.Index) })
	errs := []error{err}
	for _, fault := range objects.Faults {
		errs = append(errs, objectError(fault.Index, config.Objects[fault.Index], fault.Err))
	}
	if err := errors.Join(errs...); err != nil {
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

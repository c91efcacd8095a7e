package admission

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	server "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Operation is what a request does.
type Operation string

// The operations, as policies name them.
const (
	Create Operation = "CREATE"
	Update Operation = "UPDATE"
	Delete Operation = "DELETE"
)

// Request is one write to the simulated cluster. The engine does not change its objects.
type Request struct {
	// Operation is Create if it is empty.
	Operation Operation
	// Object is what is created or updated. One of a namespaced kind with no namespace goes to "default".
	Object map[string]any
	// OldObject is what is updated or deleted, as it is stored.
	OldObject map[string]any
	// User makes the request. If it is nil, what depends on the user is unknown.
	User user.Info
}

// exchange is a request on its way through the engine.
type exchange struct {
	*trace.Trace
	// object is nil for a deletion, and old for a creation.
	object, old kinds.Object
	namespace   string
	user        user.Info
	dropped     []string
}

// receive decodes a request's objects.
func (e *Engine) receive(request Request) (*exchange, error) {
	operation := cmp.Or(request.Operation, Create)
	wants, known := map[Operation][2]bool{Create: {true, false}, Update: {true, true}, Delete: {false, true}}[operation]
	if !known {
		return nil, fmt.Errorf("the operation %q is not CREATE, UPDATE or DELETE", operation)
	}
	if wants != [2]bool{request.Object != nil, request.OldObject != nil} {
		return nil, errors.New("a creation has only Object, a deletion only OldObject, and an update both")
	}
	x := &exchange{user: request.User, Trace: &trace.Trace{
		Operation: server.Operation(operation), NoUser: request.User == nil, NoAuthorizer: e.noAuthorizer,
	}}
	if x.NoUser {
		x.user = &user.DefaultInfo{}
	}
	var err error
	if request.Object != nil {
		if x.object, x.Object, x.dropped, err = x.read(e.catalog, request.Object); err != nil {
			return nil, objectError(0, request.Object, err)
		}
	}
	if request.OldObject != nil {
		if x.old, x.OldObject, _, err = x.read(e.catalog, request.OldObject); err != nil {
			return nil, objectError(1, request.OldObject, err)
		}
	}
	x.Incomplete = x.Object != nil || x.OldObject != nil
	x.locate(e.namespaces)
	if x.old != nil {
		x.OldObject = prepare.Stored(x.Kind, x.old, x.OldObject)
	}
	return x, nil
}

// read decodes one of the request's objects. The first settles the request's kind.
func (x *exchange) read(catalog *kinds.Catalog, plain map[string]any) (kinds.Object, *unknown.Tree, []string, error) {
	gvk := kinds.Of(plain)
	switch {
	case gvk.Version == "" || gvk.Kind == "":
		return nil, nil, nil, errors.New("apiVersion and kind are required")
	case x.Kind == nil:
		hasNamespace := (&unstructured.Unstructured{Object: plain}).GetNamespace() != ""
		x.Kind = cmp.Or(catalog.Lookup(gvk), kinds.Undefined(gvk, hasNamespace))
	case gvk != x.Kind.GroupVersionKind:
		err := fmt.Errorf("the old object must be a %s of %s, as the new one is", x.Kind.Kind, x.Kind.GroupVersion())
		return nil, nil, nil, &kinds.FieldError{Path: "apiVersion", Err: err}
	}
	object, gaps, dropped, err := store.Read(x.Kind, plain)
	switch {
	case err != nil || object.GetName() != "":
	case gaps.At("metadata", "name") != nil:
		object.SetName("unknown") // It only holds the place: the server's code takes no name for no object.
	case x.Operation == server.Create && (object.GetGenerateName() != "" || gaps.At("metadata", "generateName") != nil):
	case !x.Undefined():
		err = &kinds.FieldError{Path: "metadata", Err: errors.New("metadata.name is required")}
	}
	return object, gaps, dropped, err
}

func (x *exchange) subject() kinds.Object {
	return cmp.Or(x.object, x.old)
}

// locate settles the request's name and namespace. The namespace of a request for a Namespace is that Namespace.
func (x *exchange) locate(namespaces store.Namespaces) {
	metadata := unknown.Merge(x.Object, x.OldObject).At("metadata")
	x.NameGap = metadata.At("name")
	if x.Kind.Namespaced {
		x.namespace, x.NamespaceNameGap = x.subject().GetNamespace(), metadata.At("namespace")
	} else if x.Kind.GroupKind().String() == "Namespace" {
		x.namespace, x.NamespaceNameGap = x.subject().GetName(), x.NameGap
	}
	if x.Namespace = x.NamespaceNameGap; x.Namespace == nil && x.namespace != "" {
		x.Namespace = namespaces.Gaps(x.namespace)
	}
}

// attributes describes the request to plugins.
func (x *exchange) attributes() server.Attributes {
	typeMeta := func(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: kind} }
	options := map[server.Operation]runtime.Object{
		server.Create: &metav1.CreateOptions{TypeMeta: typeMeta("CreateOptions")},
		server.Update: &metav1.UpdateOptions{TypeMeta: typeMeta("UpdateOptions")},
		server.Delete: &metav1.DeleteOptions{TypeMeta: typeMeta("DeleteOptions")},
	}[x.Operation]
	return server.NewAttributesRecord(x.object, x.old, x.Kind.GroupVersionKind, x.namespace, x.subject().GetName(),
		x.Kind.GroupVersionResource(), "", x.Operation, options, false, x.user)
}

package trace

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/runtime"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// The doubts about who makes a request.
const (
	NoUserDoubt       = "request.userInfo " + noUser
	NoAuthorizerDoubt = "authorizer is not known, since permissions are not simulated"

	noUser = "is not known, since no user was given"
)

// activation puts watched values in place of the server's own.
type activation struct {
	interpreter.Activation
	trace *Trace
}

func (a activation) ResolveName(name string) (any, bool) {
	t := a.trace
	native, found := a.Activation.ResolveName(name)
	value, _ := native.(ref.Val)
	switch name {
	case admissioncel.ObjectVarName:
		return t.watchObject(name, t.inputs.attributes.VersionedObject.Object(), t.Object), true
	case admissioncel.OldObjectVarName:
		return t.watchObject(name, t.inputs.attributes.VersionedOldObject.Object(), t.OldObject), true
	case admissioncel.ParamsVarName:
		if param, ok := t.inputs.params.(*store.Item); ok {
			return place{t, name, param.Gaps}.watch(types.DefaultTypeAdapter.NativeToValue(param.Plain)), true
		}
	case admissioncel.NamespaceVarName:
		if value != types.NullValue {
			return place{t, name, t.Namespace}.watch(value), true
		}
	case admissioncel.RequestVarName:
		return place{t, name, t.requestGaps()}.watch(value), true
	case admissioncel.VariableVarName:
		if variables, ok := value.(traits.Mapper); ok {
			return watchedVariables{variables, t}, true
		}
	case admissioncel.AuthorizerVarName, admissioncel.RequestResourceAuthorizerVarName:
		if t.NoAuthorizer {
			t.Doubt(NoAuthorizerDoubt)
		} else if t.NoUser {
			t.Doubt(NoUserDoubt)
		}
	}
	return native, found
}

// watchObject shows an object as plain maps, converted once however many expressions read it.
func (t *Trace) watchObject(name string, object runtime.Object, gaps *unknown.Tree) ref.Val {
	if object == nil {
		return types.NullValue
	}
	plain, err := t.View(object)
	if err != nil {
		return types.WrapErr(err)
	}
	if seenAs := t.inputs.attributes.VersionedKind; !t.Kind.SeenAs(seenAs) {
		known := map[string]*unknown.Tree{"apiVersion": nil, "kind": nil, "metadata": gaps.At("metadata")}
		gaps = unknown.Except("is not known in "+seenAs.GroupVersion().String()+", since that conversion is not simulated", known)
	}
	return place{t, name, gaps}.watch(types.DefaultTypeAdapter.NativeToValue(plain))
}

// View returns an object as expressions see it.
func (t *Trace) View(object runtime.Object) (map[string]any, error) {
	if plain, ok := t.views[object]; ok {
		return plain, nil
	}
	plain, err := kinds.Plain(object)
	if err != nil {
		return nil, err
	}
	if t.views == nil {
		t.views = map[runtime.Object]map[string]any{}
	}
	t.views[object] = plain
	return plain, nil
}

func (t *Trace) requestGaps() *unknown.Tree {
	gaps := unknown.Except("is chosen by the client", map[string]*unknown.Tree{"apiVersion": nil, "kind": nil}).Under("options")
	if t.NoUser {
		gaps = gaps.With(noUser, "userInfo")
	}
	return unknown.Merge(gaps, unknown.Merge(t.NameGap.Under("name"), t.NamespaceNameGap.Under("namespace")))
}

package adopt

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/clusterread"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/importing"
)

// withParameters adds the ConfigMaps that the bindings name, wherever they are.
func (f *finder) withParameters(ctx context.Context, found []Object) ([]Object, error) {
	have := map[string]bool{}
	for _, o := range found {
		have[o.Kind.Name+" "+o.ID()] = true
	}
	for _, binding := range Taken(found) {
		parameters, err := f.parametersOf(ctx, binding)
		if apierrors.IsForbidden(err) {
			f.Warn(fmt.Sprintf("the parameters of %s %q are left out: %v", binding.Kind.Name, binding.ID(), err))
		} else if err != nil {
			return nil, fmt.Errorf("reading the parameters of %s %q: %w", binding.Kind.Name, binding.ID(), err)
		}
		for _, o := range parameters {
			if key := o.Kind.Name + " " + o.ID(); !have[key] {
				have[key], found = true, append(found, o)
			}
		}
	}
	return found, nil
}

func (f *finder) parametersOf(ctx context.Context, binding Object) ([]Object, error) {
	policyKind, isBinding := strings.CutSuffix(binding.Kind.Name, "Binding")
	reference := importing.ParameterOf(binding.Object)
	if !isBinding || binding.Kind.Group != apiversions.AdmissionGroup || reference == (importing.Parameter{}) {
		return nil, nil
	}
	_, policies, err := f.served(policyKind)
	if err != nil {
		return nil, err
	}
	policyName, _, _ := unstructured.NestedString(binding.Object, "spec", "policyName")
	policy, err := f.reader.Get(ctx, policies, "", policyName)
	if err != nil || importing.ParameterKind(policy) != (schema.GroupKind{Kind: configMap}) {
		return nil, err
	}
	kind, configMaps, err := f.served(configMap)
	if err != nil {
		return nil, err
	}
	names := [][2]string{{reference.Namespace, reference.Name}}
	if reference.Namespace == "" || reference.Name == "" {
		candidates, err := f.reader.List(ctx, configMaps, clusterread.Query{Namespace: reference.Namespace, OnlyMetadata: true})
		if err != nil {
			return nil, err
		}
		names = nil
		for _, candidate := range candidates {
			if o := f.object(kind, candidate); reference.Selects(&o) {
				names = append(names, [2]string{o.GetNamespace(), o.GetName()})
			}
		}
	}
	var parameters []Object
	for _, name := range names {
		content, err := f.reader.Get(ctx, configMaps, name[0], name[1])
		if err != nil {
			return nil, err
		} else if content != nil {
			parameters = append(parameters, f.object(kind, content))
		}
	}
	return parameters, nil
}

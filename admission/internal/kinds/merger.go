package kinds

import (
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
)

// merger holds what merges a kind's objects. Each part is built on first use, from only the definitions that the
// kind refers to.
type merger struct {
	converterOnce, patchTypeOnce sync.Once
	converter                    managedfields.TypeConverter
	patchType                    typed.ParseableType
	converterErr, patchTypeErr   error
}

// TypeConverter returns what merges apply configurations into the kind's objects.
func (k *Kind) TypeConverter() managedfields.TypeConverter {
	if !k.Defined() {
		return managedfields.NewDeducedTypeConverter()
	}
	return lazyConverter{k}
}

type lazyConverter struct{ kind *Kind }

func (l lazyConverter) build() (managedfields.TypeConverter, error) {
	m := &l.kind.merger
	m.converterOnce.Do(func() {
		if l.kind.ForeignBody {
			m.converter, m.converterErr = managedfields.NewTypeConverter(nil, false)
		} else if definitions := l.kind.definitions(); len(definitions) > 0 {
			m.converter, m.converterErr = managedfields.NewTypeConverter(definitions, false)
		} else {
			m.converterErr = fmt.Errorf("no schema of %v is known", l.kind.GroupVersionKind)
		}
	})
	return m.converter, m.converterErr
}

func (l lazyConverter) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	converter, err := l.build()
	if err != nil {
		return nil, err
	}
	return converter.ObjectToTyped(object, options...)
}

func (l lazyConverter) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	converter, err := l.build()
	if err != nil {
		return nil, err
	}
	return converter.TypedToObject(value)
}

// definitions returns the kind's schema and those that it refers to, by name.
func (k *Kind) definitions() map[string]*spec.Schema {
	definitions := map[string]*spec.Schema{}
	k.collect(spec.RefSchema(builtin.RefPrefix+k.Definition), definitions)
	return definitions
}

func (k *Kind) collect(s *spec.Schema, into map[string]*spec.Schema) {
	if s == nil {
		return
	}
	if name, isRef := strings.CutPrefix(s.Ref.String(), builtin.RefPrefix); isRef && into[name] == nil {
		if definition, ok := k.definition(s.Ref.String()); ok {
			into[name] = definition
			k.collect(definition, into)
		}
	}
	for _, property := range s.Properties {
		k.collect(&property, into)
	}
	for i := range s.AllOf {
		k.collect(&s.AllOf[i], into)
	}
	if s.Items != nil {
		k.collect(s.Items.Schema, into)
	}
	if s.AdditionalProperties != nil {
		k.collect(s.AdditionalProperties.Schema, into)
	}
}

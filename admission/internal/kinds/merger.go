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

// TypeConverter returns what merges apply configurations into the kind's objects.
func (k *Kind) TypeConverter() managedfields.TypeConverter {
	if k.merger == nil {
		return &merger{kind: k}
	}
	return k.merger
}

// merger builds its converter on first use, from only the definitions that its kind refers to.
type merger struct {
	kind      *Kind
	once      sync.Once
	converter managedfields.TypeConverter
	err       error
}

func (m *merger) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	if m.once.Do(m.build); m.err != nil {
		return nil, m.err
	}
	return m.converter.ObjectToTyped(object, options...)
}

func (m *merger) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	if m.once.Do(m.build); m.err != nil {
		return nil, m.err
	}
	return m.converter.TypedToObject(value)
}

func (m *merger) build() {
	definitions := map[string]*spec.Schema{}
	m.collect(spec.RefSchema(builtin.RefPrefix+m.kind.Definition), definitions)
	if len(definitions) == 0 {
		m.err = fmt.Errorf("no schema of %v is known", m.kind.GroupVersionKind)
		return
	}
	m.converter, m.err = managedfields.NewTypeConverter(definitions, false)
}

func (m *merger) collect(s *spec.Schema, into map[string]*spec.Schema) {
	if s == nil {
		return
	}
	if name, isRef := strings.CutPrefix(s.Ref.String(), builtin.RefPrefix); isRef && into[name] == nil {
		if definition, ok := m.kind.definition(s.Ref.String()); ok {
			into[name] = definition
			m.collect(definition, into)
		}
	}
	for _, property := range s.Properties {
		m.collect(&property, into)
	}
	for i := range s.AllOf {
		m.collect(&s.AllOf[i], into)
	}
	if s.Items != nil {
		m.collect(s.Items.Schema, into)
	}
	if s.AdditionalProperties != nil {
		m.collect(s.AdditionalProperties.Schema, into)
	}
}

// Package crcheck validates custom resources with the API server's code, in the order that a create uses it.
package crcheck

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Validator checks objects against one schema. It is safe for concurrent use.
type Validator struct {
	schema validation.SchemaValidator
	// structural is nil for an old schema that is not structural, which is neither pruned nor defaulted.
	structural *structuralschema.Structural
	rules      func() *cel.Validator
}

// New compiles an openAPIV3Schema.
func New(openAPIV3Schema []byte) (*Validator, error) {
	var external apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(openAPIV3Schema, &external); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil || len(structuralschema.ValidateStructural(nil, structural)) > 0 {
		structural = nil
	}
	if err := validation.ConvertJSONSchemaPropsWithPostProcess(&props, &spec.Schema{}, refuseReference); err != nil {
		return nil, err
	}
	schema, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	if structural != nil {
		(&structuralschema.Visitor{Structural: reportAtRule}).Visit(structural)
	}
	rules := sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structural, true, celconfig.PerCallLimit) })
	return &Validator{schema: schema, structural: structural, rules: rules}, nil
}

// refuseReference keeps out what a server refuses in a definition, and the validator would panic on.
func refuseReference(s *spec.Schema) error {
	if s.Ref.String() != "" {
		return errors.New("$ref is not supported")
	}
	return nil
}

// reportAtRule makes a broken rule's path that of the value which the rule read, so that a caller can tell
// what the error rests on.
func reportAtRule(s *structuralschema.Structural) (changed bool) {
	for i := range s.XValidations {
		s.XValidations[i].FieldPath = ""
	}
	return true
}

// Result is what a server would say of an object.
type Result struct {
	Errors field.ErrorList
	// Pruned are the paths of fields that the schema lacks.
	Pruned []string
}

// Validate leaves the object as it is. A root status is not checked: most kinds drop it on create.
func (v *Validator) Validate(original map[string]any) (Result, error) {
	data, err := json.Marshal(original)
	if err != nil {
		return Result{}, err
	}
	var object map[string]any
	if err := kubejson.Unmarshal(data, &object); err != nil {
		return Result{}, err
	}
	if v.structural == nil {
		return Result{Errors: validation.ValidateCustomResource(nil, object, v.schema)}, nil
	}
	if limits := v.structural.ValueValidation; limits == nil || !slices.Contains(limits.Required, "status") {
		delete(object, "status")
	}
	var result Result
	result.Pruned = pruning.PruneWithOptions(object, v.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structural)
	defaulting.Default(object, v.structural)
	result.Errors = slices.Concat(
		validation.ValidateCustomResource(nil, object, v.schema),
		objectmeta.Validate(context.Background(), nil, object, v.structural, false),
		listtype.ValidateListSetsAndMaps(nil, v.structural, object))
	if !slices.ContainsFunc(result.Errors, blocksRules) && v.rules() != nil {
		broken, _ := v.rules().Validate(context.Background(), nil, v.structural, object, nil, celconfig.RuntimeCELCostBudget)
		result.Errors = append(result.Errors, broken...)
	}
	return result, nil
}

// blocksRules reports whether an error voids what CEL rules may assume, so that the server skips them.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

package goapi

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

const (
	validation = "+kubebuilder:validation:"
	items      = validation + "items:"
	schemaless = validation + "Schemaless"
)

// markerList collects validation markers.
type markerList []string

func (l *markerList) flag(name string, set bool) {
	if set {
		*l = append(*l, validation+name)
	}
}

func (l *markerList) count(name string, value *int64) {
	if value != nil {
		*l = append(*l, fmt.Sprintf("%s%s=%d", validation, name, *value))
	}
}

// bound leaves out a fraction on an integer, which controller-gen refuses.
func (l *markerList) bound(name string, value *float64, jsonType string) {
	if value != nil && (jsonType == "number" || *value == math.Trunc(*value)) {
		*l = append(*l, validation+name+"="+strconv.FormatFloat(*value, 'f', -1, 64))
	}
}

// constraintMarkers states those limits that controller-gen accepts for a value of the JSON type.
func constraintMarkers(jsonType string, limits apiextensionsv1.JSONSchemaProps) []string {
	var l markerList
	switch jsonType {
	case "string":
		l.count("MinLength", limits.MinLength)
		l.count("MaxLength", limits.MaxLength)
		l.flag("Pattern="+quotePattern(limits.Pattern), limits.Pattern != "")
	case "integer", "number":
		l.bound("Minimum", limits.Minimum, jsonType)
		l.bound("Maximum", limits.Maximum, jsonType)
		l.bound("MultipleOf", limits.MultipleOf, jsonType)
		l.flag("Format="+strconv.Quote(limits.Format), limits.Format != "")
		l.flag("ExclusiveMinimum=true", limits.ExclusiveMinimum)
		l.flag("ExclusiveMaximum=true", limits.ExclusiveMaximum)
	case "array":
		l.count("MinItems", limits.MinItems)
		l.count("MaxItems", limits.MaxItems)
	case "object":
		l.count("MinProperties", limits.MinProperties)
		l.count("MaxProperties", limits.MaxProperties)
		l.flag("XEmbeddedResource", limits.XEmbeddedResource)
	}
	values := enumLiterals(limits.Enum)
	l.flag("Enum="+strings.Join(values, ";"), len(values) > 0)
	return append(l, ruleMarkers(limits.XValidations)...)
}

func quotePattern(pattern string) string {
	if strconv.CanBackquote(pattern) && !strings.ContainsFunc(pattern, isInvisible) {
		return "`" + pattern + "`"
	}
	return strconv.Quote(pattern)
}

// enumLiterals is empty unless every value but null is a scalar.
func enumLiterals(enum []apiextensionsv1.JSON) (literals []string) {
	for _, member := range enum {
		var value any
		if utiljson.Unmarshal(member.Raw, &value) != nil || value == nil {
			continue
		}
		literal, ok := scalarLiteral(value)
		if !ok {
			return nil
		}
		literals = append(literals, literal)
	}
	return literals
}

func scalarLiteral(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value), true
	case bool, int64, float64:
		return fmt.Sprint(value), true
	default:
		return "", false
	}
}

func ruleMarkers(rules []apiextensionsv1.ValidationRule) (markers []string) {
	for _, rule := range rules {
		text := marker(validation+"XValidation",
			argument("rule", rule.Rule), argument("message", rule.Message),
			argument("messageExpression", rule.MessageExpression), pointerArgument("reason", rule.Reason),
			argument("fieldPath", rule.FieldPath))
		if rule.OptionalOldSelf != nil {
			text += ",optionalOldSelf=" + strconv.FormatBool(*rule.OptionalOldSelf)
		}
		markers = append(markers, text)
	}
	return markers
}

// presenceMarkers say what it means for a field to be absent or null.
func presenceMarkers(property model.Field) (markers []string, err error) {
	if !property.Required {
		markers = append(markers, "+optional")
	}
	if property.Shape.Nullable {
		markers = append(markers, "+nullable")
	}
	if len(property.Default) == 0 {
		return markers, nil
	}
	var value any
	if err := utiljson.Unmarshal(property.Default, &value); err != nil || value == nil {
		return markers, err
	}
	if literal, ok := scalarLiteral(value); ok {
		return append(markers, "+kubebuilder:default="+literal), nil
	}
	// Kubebuilder's own syntax cannot state every list and object, but Kubernetes' marker takes JSON.
	data, err := json.Marshal(value)
	return append(markers, "+default="+escapeInvisible(string(data))), err
}

package value

import (
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/types/known/structpb"
)

// MaxExact is the largest magnitude up to which a double holds every integer.
const MaxExact = 1 << 53

// Decode converts properties from the engine. Whole numbers up to [MaxExact] become int64.
func Decode(properties *structpb.Struct) Object {
	obj := make(Object, len(properties.GetFields()))
	for key, field := range properties.GetFields() {
		obj[key] = decode(field)
	}
	return obj
}

func decode(v *structpb.Value) any {
	switch kind := v.GetKind().(type) {
	case *structpb.Value_BoolValue:
		return kind.BoolValue
	case *structpb.Value_NumberValue:
		if n := kind.NumberValue; n == math.Trunc(n) && math.Abs(n) <= MaxExact {
			return int64(n)
		}
		return kind.NumberValue
	case *structpb.Value_StringValue:
		switch kind.StringValue {
		case plugin.UnknownStringValue, plugin.UnknownBoolValue, plugin.UnknownNumberValue,
			plugin.UnknownArrayValue, plugin.UnknownObjectValue:
			return Unknown{}
		}
		return kind.StringValue
	case *structpb.Value_ListValue:
		list := make([]any, len(kind.ListValue.GetValues()))
		for i, element := range kind.ListValue.GetValues() {
			list[i] = decode(element)
		}
		return list
	case *structpb.Value_StructValue:
		obj := Decode(kind.StructValue)
		switch obj[sig.Key] {
		case sig.Secret:
			return Secret{obj["value"]}
		case sig.ResourceReference:
			return referenced(obj)
		}
		return obj
	}
	return nil
}

// referenced is the ID of a resource that was passed where a string belongs.
func referenced(reference Object) any {
	if id := reference["id"]; id != nil && id != "" {
		return id
	}
	return Unknown{}
}

// Encode converts an object for the engine. Nil stays nil.
func Encode(obj Object) *structpb.Struct {
	if obj == nil {
		return nil
	}
	fields := make(map[string]*structpb.Value, len(obj))
	for key, element := range obj {
		fields[key] = encode(element)
	}
	return &structpb.Struct{Fields: fields}
}

func encode(v any) *structpb.Value {
	switch v := v.(type) {
	case bool:
		return structpb.NewBoolValue(v)
	case int64:
		return structpb.NewNumberValue(float64(v))
	case float64:
		return structpb.NewNumberValue(v)
	case string:
		return structpb.NewStringValue(v)
	case Unknown:
		return structpb.NewStringValue(plugin.UnknownStringValue)
	case Secret:
		return encode(Object{sig.Key: sig.Secret, "value": v.Value})
	case Object:
		return structpb.NewStructValue(Encode(v))
	case []any:
		values := make([]*structpb.Value, len(v))
		for i, element := range v {
			values[i] = encode(element)
		}
		return structpb.NewListValue(&structpb.ListValue{Values: values})
	}
	return structpb.NewNullValue()
}

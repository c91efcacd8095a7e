package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"
)

// FieldError is a fault in one field of an object. Its text names the field itself.
type FieldError struct {
	Path string
	Err  error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Unmarshal fills a Go value from a plain object, and returns the paths of the fields that the value does not have.
func Unmarshal(plain map[string]any, into any) (dropped []string, err error) {
	unknownFields, err := unmarshal(plain, into)
	if err != nil {
		attempt := func(part any) error {
			_, err := unmarshal(part, reflect.New(reflect.TypeOf(into).Elem()).Interface())
			return err
		}
		return nil, locate("", plain, attempt, err)
	}
	for _, unknownField := range unknownFields {
		if field, ok := errors.AsType[strictjson.FieldError](unknownField); ok {
			dropped = append(dropped, field.FieldPath())
		}
	}
	return dropped, nil
}

func unmarshal(plain, into any) (unknownFields []error, err error) {
	data, err := json.Marshal(plain)
	if err != nil {
		return nil, err
	}
	return strictjson.UnmarshalStrict(data, into, strictjson.DisallowUnknownFields)
}

// locate finds the part of a value that does not decode, by trying each part alone. The decoder's own errors have
// no list indices, and those of a quantity or of base64 no path at all.
func locate(path string, value any, attempt func(any) error, err error) error {
	switch value := value.(type) {
	case map[string]any:
		if attempt(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			alone := func(part any) error { return attempt(map[string]any{key: part}) }
			if err := alone(value[key]); err != nil {
				return locate(strings.TrimPrefix(path+"."+key, "."), value[key], alone, err)
			}
		}
	case []any:
		if attempt([]any{}) != nil {
			break
		}
		alone := func(part any) error { return attempt([]any{part}) }
		for i, element := range value {
			if err := alone(element); err != nil {
				return locate(fmt.Sprintf("%s[%d]", path, i), element, alone, err)
			}
		}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		found, _, _ := strings.Cut(mismatch.Value, " ") // The rest would quote the value.
		err = fmt.Errorf("expected %s, found %s", jsonName(mismatch.Type), found)
	}
	return &FieldError{Path: path, Err: fmt.Errorf("%s: %w", path, err)}
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "object"
	case reflect.Slice:
		return "array"
	default:
		return t.Kind().String()
	}
}

package shape

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// CheckIntegers reports each integer in a revealed object that a double, and so Pulumi, cannot carry exactly.
func (n Node) CheckIntegers(obj value.Object) error {
	var problems []error
	var visit func(n Node, v any, path string)
	visit = func(n Node, v any, path string) {
		switch v := v.(type) {
		case value.Object:
			for _, name := range value.Keys(v) {
				visit(n.Field(name), v[name], path+"."+name)
			}
		case []any:
			for i, entry := range v {
				visit(n.Elem(), entry, path+"["+strconv.Itoa(i)+"]")
			}
		default:
			if problem := n.inexact(v); problem != "" {
				problems = append(problems, fmt.Errorf("%s: %v %s", path[1:], v, problem))
			}
		}
	}
	visit(n, obj, "")
	return errors.Join(problems...)
}

const tooLarge = "is beyond 2^53, the largest integer that Pulumi carries exactly"

func (n Node) inexact(v any) string {
	switch v := v.(type) {
	case int64:
		if v > value.MaxExact || v < -value.MaxExact {
			return tooLarge
		}
	case float64:
		form := n.shape.Form
		wantsInteger := form == model.Int32 || form == model.Int64 || form == model.IntOrString
		if wantsInteger && v != math.Trunc(v) {
			return "is not an integer"
		}
		// In free JSON, what fits 64 bits is stored as an integer.
		if size := math.Abs(v); size > value.MaxExact && (wantsInteger || form == model.JSON && size <= math.MaxInt64) {
			return tooLarge
		}
	}
	return ""
}

package diff

import (
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Canonicalized reports whether live equals declared, except for durations and quantities that are now in canonical
// form, as 1m30s is of 90s. A controller written in Go does that when it updates an object.
func Canonicalized(declared, live any) bool {
	return alike(declared, live, false, func(declared, live any) bool {
		text, _ := declared.(string)
		if !strings.ContainsFunc(text, unicode.IsLetter) {
			return false // "1.10" may be a version
		}
		duration, durationErr := time.ParseDuration(text)
		quantity, isQuantity := quantityOf(text)
		return durationErr == nil && live == duration.String() || isQuantity && live == quantity.String()
	})
}

// MatchesStored reports whether live is how a server may store declared, for a kind whose defaults are not all known:
// with more fields, without empty ones, and with quantities in another spelling.
func MatchesStored(declared, live any) bool {
	return alike(declared, live, true, func(declared, live any) bool {
		want, isQuantity := quantityOf(declared)
		have, stillIs := quantityOf(live)
		return isQuantity && stillIs && want.Cmp(have) == 0 || live == nil && IsEmpty(declared)
	})
}

// quantityOf refuses a number with an exponent, since the parser would build one of any size.
func quantityOf(v any) (resource.Quantity, bool) {
	text := fmt.Sprint(v)
	if strings.ContainsAny(strings.TrimRight(text, "Ei"), "eE") {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

// alike compares two values, and lets sameLeaf decide on leaves that are not equal.
func alike(declared, live any, moreFields bool, sameLeaf func(declared, live any) bool) bool {
	switch want := declared.(type) {
	case value.Object:
		if have, isObject := live.(value.Object); isObject {
			for name := range want {
				if !alike(want[name], have[name], moreFields, sameLeaf) {
					return false
				}
			}
			return moreFields || len(want) == len(have)
		}
	case []any:
		if have, isList := live.([]any); isList && len(have) == len(want) {
			for i := range want {
				if !alike(want[i], have[i], moreFields, sameLeaf) {
					return false
				}
			}
			return true
		}
	}
	return reflect.DeepEqual(declared, live) || sameLeaf(declared, live)
}

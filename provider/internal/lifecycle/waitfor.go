package lifecycle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// condition is one expression of the waitFor annotation, in the syntax of `kubectl wait --for`.
type condition struct {
	text string
	met  func(value.Object) bool
}

type conditions []condition

func (c conditions) firstUnmet(live value.Object) string {
	for _, condition := range c {
		if !condition.met(live) {
			return condition.text
		}
	}
	return ""
}

func parseConditions(annotation string) (conditions, error) {
	if annotation = strings.TrimSpace(annotation); annotation == "" {
		return nil, nil
	}
	texts := []string{annotation}
	if strings.HasPrefix(annotation, "[") {
		if err := json.Unmarshal([]byte(annotation), &texts); err != nil {
			return nil, fmt.Errorf("the annotation %s is not a JSON array of strings: %w", settings.WaitFor, err)
		}
	}
	var parsed conditions
	for _, text := range texts {
		met, err := parseCondition(text)
		if err != nil {
			return nil, fmt.Errorf("the annotation %s has %q: %w", settings.WaitFor, text, err)
		}
		parsed = append(parsed, condition{text, met})
	}
	return parsed, nil
}

var (
	statusSyntax = regexp.MustCompile(`^condition=([^=]+)(?:=(.+))?$`)
	pathSyntax   = regexp.MustCompile(`^jsonpath='?(\{.+?\})'?(?:=(.+))?$`)
)

func parseCondition(text string) (func(value.Object) bool, error) {
	if match := statusSyntax.FindStringSubmatch(text); match != nil {
		return func(live value.Object) bool { return hasCondition(live, match[1], cmp.Or(match[2], "True")) }, nil
	}
	match := pathSyntax.FindStringSubmatch(text)
	if match == nil {
		return nil, errors.New("expected condition=Type[=Status] or jsonpath={.path}[=value]")
	}
	path := jsonpath.New(settings.WaitFor).AllowMissingKeys(true)
	return func(live value.Object) bool { return hasValue(live, path, match[2]) }, path.Parse(match[1])
}

// hasCondition ignores a condition that describes an earlier generation.
func hasCondition(live value.Object, name, status string) bool {
	return slices.ContainsFunc(value.At[[]any](live, "status", "conditions"), func(entry any) bool {
		seen := cmp.Or(value.At[int64](entry, "observedGeneration"), value.At[int64](live, "status", "observedGeneration"))
		return strings.EqualFold(value.At[string](entry, "type"), name) && strings.EqualFold(value.At[string](entry, "status"), status) &&
			(seen == 0 || seen >= value.At[int64](live, "metadata", "generation"))
	})
}

func hasValue(live value.Object, path *jsonpath.JSONPath, want string) bool {
	results, _ := path.FindResults(live) // a path that does not fit the object yet has no results
	return slices.ContainsFunc(slices.Concat(results...), func(found reflect.Value) bool {
		return want == "" || fmt.Sprint(found) == want
	})
}

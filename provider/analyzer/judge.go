package analyzer

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

type violation struct {
	object        *object
	rule, message string
}

// judge runs the lint rules and the policies on the objects of one cluster.
func judge(ctx context.Context, objects []*object) ([]violation, error) {
	violations := lintAll(objects)
	verdicts, err := admitAll(ctx, objects, violations)
	violations = append(violations, verdicts...)

	// A message about one object may name another.
	var marked []value.Object
	for _, o := range objects {
		marked = append(marked, o.marked)
	}
	secrets := value.SecretsOf(marked...)
	for i, v := range violations {
		violations[i].message = secrets.Redact(fmt.Sprintf("%s: %s", v.object, v.message))
	}
	return violations, err
}

func lintAll(objects []*object) []violation {
	inputs := make([]lint.Input, len(objects))
	for i, o := range objects {
		known, unknown := value.Known(o.fields)
		if o.opaque {
			unknown = []string{""}
		}
		inputs[i] = lint.Input{Object: known, Unknown: unknown, Partial: o.patch, Context: o.external}
	}
	var violations []violation
	for i, findings := range lint.Objects(inputs) {
		for _, f := range findings {
			message := f.Message
			// A message may quote a part of the value, which redaction would miss.
			if quotesValue(f.Rule) && secretAt(objects[i].marked, f.Path) {
				message = "The details are withheld, because the value is secret."
			}
			violations = append(violations, violation{objects[i], f.Rule, strings.TrimPrefix(f.Path+": "+message, ": ")})
		}
	}
	return violations
}

func quotesValue(rule string) bool { return rule == "invalid" || strings.HasPrefix(rule, "cel-") }

// secretAt reports whether the value at a path such as a[0].b is, holds or lies inside a secret.
func secretAt(v any, path string) bool {
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		var next any
		switch holder := v.(type) {
		case value.Object:
			next = holder[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(holder) {
				next = holder[i]
			}
		}
		if next == nil {
			break
		}
		v = next
	}
	return value.Contains[value.Secret](v)
}

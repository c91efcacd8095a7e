package lint

import (
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Input is one of the objects that [Objects] judges together.
type Input struct {
	Object map[string]any
	// Unknown lists the paths whose values are not known yet.
	Unknown []string
	// Partial marks a patch: whatever it leaves out is not known.
	Partial bool
	// Context marks an object that informs the rules but is not judged, such as one that is in the cluster
	// already. An object that is judged takes the place of context with its kind, namespace and name.
	Context bool
}

// Object runs the rules that need only one object.
func Object(obj map[string]any, unknown []string) []Finding {
	return alone(Input{Object: obj, Unknown: unknown}, nil)
}

// Patch is [Object] for a part of an object. No field is required, and no default is assumed.
func Patch(obj map[string]any, unknown []string) []Finding {
	return alone(Input{Object: obj, Unknown: unknown, Partial: true}, nil)
}

// CustomResource is [Object], and also checks obj against the schema and the CEL rules in kind.Validation, if
// there are any. Each schema is compiled once.
func CustomResource(kind model.Kind, obj map[string]any, unknown []string) []Finding {
	return alone(Input{Object: obj, Unknown: unknown}, &kind)
}

func alone(input Input, kind *model.Kind) []Finding {
	s := newSubject(input)
	s.check(&world{alone: true})
	if kind != nil && len(kind.Validation) > 0 {
		s.checkSchema(kind.Validation)
	}
	return s.findings
}

// Objects runs every rule, and returns the findings of each input at its index. A custom resource is checked
// against its definition, if that is among the inputs. A namespace that is not has only its name label.
func Objects(inputs []Input) [][]Finding {
	subjects := make([]*subject, len(inputs))
	for i, input := range inputs {
		subjects[i] = newSubject(input)
	}
	w := newWorld(subjects)
	judged := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.Context })
	for _, s := range judged {
		s.check(w)
		s.checkDefinition(w)
	}
	w.checkBindings(judged)
	w.checkBudgets(judged)
	findings := make([][]Finding, len(subjects))
	for i, s := range subjects {
		findings[i] = s.findings
	}
	return findings
}

func (s *subject) check(w *world) {
	s.checkIdentity()
	switch {
	case s.webhooks != nil:
		s.checkWebhooks(w)
	case s.policy != nil:
		s.checkPolicy(w)
	case s.binding != nil:
		s.checkBinding()
	case s.budget != nil:
		s.checkBudget()
	}
}

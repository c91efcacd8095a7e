package lint

import (
	"slices"
	"strings"
	"sync"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/crcheck"
)

// validators maps the text of each schema to a function that compiles it once.
var validators struct {
	sync.Mutex
	bySchema map[string]func() (*crcheck.Validator, error)
}

func validatorFor(schema []byte) (*crcheck.Validator, error) {
	validators.Lock()
	compile := validators.bySchema[string(schema)]
	if compile == nil {
		compile = sync.OnceValues(func() (*crcheck.Validator, error) { return crcheck.New(schema) })
		if validators.bySchema == nil {
			validators.bySchema = map[string]func() (*crcheck.Validator, error){}
		}
		validators.bySchema[string(schema)] = compile
	}
	validators.Unlock()
	return compile()
}

// checkDefinition checks a custom resource whose kind is defined in sight.
func (s *subject) checkDefinition(w *world) {
	if s.Partial {
		return
	}
	switch d := w.definition(s.GroupVersionKind); {
	case d == nil:
	case !d.served:
		s.refuse(field.Invalid(field.NewPath("apiVersion"), s.GroupVersion().String(), "the kind's definition does not serve this version"))
	case d.schema != nil:
		s.checkSchema(d.schema)
	}
}

func (s *subject) checkSchema(schema []byte) {
	s.checkName(apivalidation.NameIsDNSSubdomain)
	validator, err := validatorFor(schema)
	if err != nil {
		s.report(invalid, "kind", "The schema of this kind is unusable: "+err.Error())
		return
	}
	result, err := validator.Validate(s.Object)
	if err != nil {
		s.report(invalid, "", "The object has no JSON form: "+err.Error())
		return
	}
	for _, path := range result.Pruned {
		s.reportUnlisted(path)
	}
	// When no branch of a oneOf or an anyOf fits, one branch's errors come too, at paths that do not show what
	// they rest on.
	if len(s.hidden) > 0 && slices.ContainsFunc(result.Errors, isAboutBranches) {
		return
	}
	// The library walks maps in no fixed order.
	slices.SortStableFunc(result.Errors, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, err := range result.Errors {
		if strings.HasPrefix(err.Detail, "rule compile error") {
			s.report(celType, pathOf(err), "A rule of the schema cannot be checked: "+strings.Join(strings.Fields(err.Detail), " "))
		} else {
			s.refuse(err)
		}
	}
}

func isAboutBranches(err *field.Error) bool {
	return pathOf(err) == "" && (strings.Contains(err.Detail, "(oneOf)") || strings.Contains(err.Detail, "(anyOf)"))
}

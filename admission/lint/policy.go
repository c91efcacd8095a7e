package lint

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

const (
	maxAuditAnnotations = 20
	maxAuditExpression  = 5 << 10
)

func (s *subject) checkPolicy(w *world) {
	spec, path := s.policy, field.NewPath("spec")
	oneOf(s, path.Child("failurePolicy"), spec.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
	if spec.ParamKind != nil {
		s.checkParamKind(*spec.ParamKind, path.Child("paramKind"))
	}
	if match, at := spec.MatchConstraints, path.Child("matchConstraints"); match == nil {
		s.refuse(field.Required(at, ""))
	} else {
		s.checkMatchResources(match, at)
		if len(match.ResourceRules) == 0 {
			s.refuse(field.Required(at.Child("resourceRules"), ""))
		}
	}
	policy := s.typesInSight(w)
	policy.Expressions = slices.Concat(
		s.variables(path.Child("variables")),
		s.conditions(spec.MatchConditions, path.Child("matchConditions")),
		s.validations(path.Child("validations")),
		s.auditAnnotations(path.Child("auditAnnotations")),
		s.mutations(path.Child("mutations")))
	if s.mutating() {
		requireOneOf(s, path.Child("reinvocationPolicy"), &spec.reinvocation,
			admissionv1.IfNeededReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
	} else if len(spec.Validations)+len(spec.AuditAnnotations) == 0 && s.knows("spec.auditAnnotations") {
		s.refuse(field.Required(path.Child("validations"), "a policy needs a validation or an audit annotation"))
	}
	s.checkExpressions(policy)
}

func (s *subject) checkParamKind(kind admissionv1.ParamKind, path *field.Path) {
	at := path.Child("apiVersion")
	if version, err := schema.ParseGroupVersion(kind.APIVersion); err != nil || version.Version == "" {
		s.refuse(field.Invalid(at, kind.APIVersion, "must be version or group/version"))
	} else {
		s.refuseValue(at, version.Version, validation.IsDNS1035Label(version.Version))
		if version.Group != "" {
			s.refuseValue(at, version.Group, content.IsDNS1123Subdomain(version.Group))
		}
	}
	if len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) > 0 {
		s.refuse(field.Invalid(path.Child("kind"), kind.Kind, "must be the name of a kind, such as ConfigMap"))
	}
}

// expression refuses a blank source.
func (s *subject) expression(role celcheck.Role, source string, path *field.Path) celcheck.Expression {
	if strings.TrimSpace(source) == "" {
		s.refuse(field.Required(path, ""))
	}
	return celcheck.Expression{Path: path.String(), Source: source, Role: role}
}

func (s *subject) checkExpressions(policy celcheck.Policy) {
	for _, problem := range celcheck.Check(policy) {
		rule := celType
		if problem.Certain {
			rule = celInvalid
		}
		s.report(rule, problem.Path, problem.Message)
	}
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })

const reservedWords = "as break const continue else false for function if import in let loop namespace null package " +
	"return true var void while"

func (s *subject) variables(path *field.Path) []celcheck.Expression {
	var expressions []celcheck.Expression
	for i, variable := range s.policy.Variables {
		if !identifier().MatchString(variable.Name) || slices.Contains(strings.Fields(reservedWords), variable.Name) {
			s.refuse(field.Invalid(path.Index(i).Child("name"), variable.Name, "must be a CEL identifier, and no reserved word"))
		}
		expression := s.expression(celcheck.Variable, variable.Expression, path.Index(i).Child("expression"))
		expression.Name = variable.Name
		expressions = append(expressions, expression)
	}
	return expressions
}

func (s *subject) validations(path *field.Path) []celcheck.Expression {
	var expressions []celcheck.Expression
	for i, v := range s.policy.Validations {
		at := path.Index(i)
		expressions = append(expressions, s.expression(celcheck.Validation, v.Expression, at.Child("expression")))
		if v.MessageExpression != "" {
			expressions = append(expressions, s.expression(celcheck.Message, v.MessageExpression, at.Child("messageExpression")))
		}
		if text := strings.TrimSpace(v.Message); v.Message != "" && (text == "" || strings.ContainsAny(text, "\r\n")) {
			s.refuse(field.Invalid(at.Child("message"), field.OmitValueType{}, "must be one line of text"))
		}
		oneOf(s, at.Child("reason"), v.Reason,
			metav1.StatusReasonForbidden, metav1.StatusReasonInvalid, metav1.StatusReasonRequestEntityTooLarge)
	}
	return expressions
}

func (s *subject) auditAnnotations(path *field.Path) []celcheck.Expression {
	if count := len(s.policy.AuditAnnotations); count > maxAuditAnnotations {
		s.refuse(field.TooMany(path, count, maxAuditAnnotations))
	}
	var expressions []celcheck.Expression
	keys := distinct{}
	for i, annotation := range s.policy.AuditAnnotations {
		key, value := path.Index(i).Child("key"), path.Index(i).Child("valueExpression")
		// The policy's name becomes the key's prefix. Any valid name will do, and the name has its own check.
		s.refuseValue(key, annotation.Key, content.IsLabelKey("policy/"+annotation.Key))
		keys.add(s, key, annotation.Key)
		if len(strings.TrimSpace(annotation.ValueExpression)) > maxAuditExpression {
			s.refuse(field.TooLong(value, "", maxAuditExpression))
		}
		expressions = append(expressions, s.expression(celcheck.Annotation, annotation.ValueExpression, value))
	}
	return expressions
}

func (s *subject) mutations(path *field.Path) []celcheck.Expression {
	if s.mutating() && len(s.policy.mutations) == 0 {
		s.refuse(field.Required(path, "a policy needs a mutation"))
	}
	var expressions []celcheck.Expression
	for i, mutation := range s.policy.mutations {
		apply, patch := path.Index(i).Child("applyConfiguration"), path.Index(i).Child("jsonPatch")
		requireOneOf(s, path.Index(i).Child("patchType"), &mutation.PatchType,
			admissionv1.PatchTypeApplyConfiguration, admissionv1.PatchTypeJSONPatch)
		unwanted := fmt.Sprintf("must be absent when patchType is %s", mutation.PatchType)
		switch mutation.PatchType {
		case admissionv1.PatchTypeApplyConfiguration:
			source := cmp.Or(mutation.ApplyConfiguration, &admissionv1.ApplyConfiguration{}).Expression
			expressions = append(expressions, s.expression(celcheck.ApplyConfiguration, source, apply.Child("expression")))
			if mutation.JSONPatch != nil {
				s.refuse(field.Forbidden(patch, unwanted))
			}
		case admissionv1.PatchTypeJSONPatch:
			source := cmp.Or(mutation.JSONPatch, &admissionv1.JSONPatch{}).Expression
			expressions = append(expressions, s.expression(celcheck.JSONPatch, source, patch.Child("expression")))
			if mutation.ApplyConfiguration != nil {
				s.refuse(field.Forbidden(apply, unwanted))
			}
		}
	}
	return expressions
}

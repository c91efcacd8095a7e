package lint

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
)

const (
	v1beta1 = "v1beta1"
	v1      = "v1"

	pdbKind = "PodDisruptionBudget"
)

func (s *subject) isKnownKind() bool {
	group, versions := apiversions.Versions(s.Kind)
	return s.Group == group && slices.Contains(versions, s.Version)
}

// webhook holds the fields that the rules read of both sorts of webhook.
type webhook = admissionv1.ValidatingWebhook

func newSubject(index int, input Input) *subject {
	s := &subject{Entry: store.NewEntry(index, input.Object), old: input.Old, context: input.Context, stored: input.Stored, counts: map[string]int{}}
	s.Patch, s.basic = input.Partial, input.Basic
	faults := strictdecode.Into(&s.meta, s.Object["metadata"], field.NewPath("metadata"))
	s.accepted = strings.Fields(strings.ReplaceAll(s.meta.Annotations[settings.Accept], ",", " "))
	// An Eviction is not stored, so no lint rule applies to it.
	if s.isKnownKind() && s.Kind != "Eviction" {
		if decoded, whole := kinds.DecodeBuiltin(s.GroupVersionKind, s.Object); decoded != nil {
			s.decoded, faults = decoded, whole
			s.view()
		}
	}
	unknownPaths := slices.Clone(input.Unknown)
	for _, value := range faults.Mistyped {
		s.report(invalid, value.Path, "Invalid value: must be "+value.Want)
		unknownPaths = append(unknownPaths, value.Path)
	}
	s.Unknowns = unknown.Merge(s.Unknowns, unknown.FromPaths(unknownPaths))
	for _, path := range faults.Unlisted {
		s.reportUnlisted(path)
	}
	return s
}

func (s *subject) reportUnlisted(path string) {
	s.report(unknownField, path, s.Kind+" has no such field")
}

// view sets the field through which the rules see the object's kind.
func (s *subject) view() {
	switch s.Kind {
	case "ValidatingWebhookConfiguration":
		s.webhooks = kinds.AsV1[admissionv1.ValidatingWebhookConfiguration](s.decoded).Webhooks
	case "MutatingWebhookConfiguration":
		for _, h := range kinds.AsV1[admissionv1.MutatingWebhookConfiguration](s.decoded).Webhooks {
			s.webhooks = append(s.webhooks, webhook{
				Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy, TimeoutSeconds: h.TimeoutSeconds,
				NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector, MatchConditions: h.MatchConditions,
			})
		}
	case policyspec.Validating, policyspec.Mutating:
		s.policy = policyspec.Of(s.decoded)
	case policyspec.Validating + "Binding", policyspec.Mutating + "Binding":
		s.binding = policyspec.BindingOf(s.decoded)
	case pdbKind:
		s.pdb = &kinds.AsV1[policyv1.PodDisruptionBudget](s.decoded.DeepCopyObject()).Spec
	}
}

// read decodes a field of a kind that is not judged. It is false if the value is unknown or does not fit.
func (s *subject) read(target any, fields ...string) bool {
	value, _, err := unstructured.NestedFieldNoCopy(s.Object, fields...)
	return err == nil && s.knows(strings.Join(fields, ".")) && len(strictdecode.Into(target, value, nil).Mistyped) == 0
}

package lint

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/admissionregistration/validation"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
)

// acceptedElsewhere are the findings of the policy pack and the provider that the accept annotation also takes.
var acceptedElsewhere = []string{"admission-denied", "weakening"}

// checkIdentity checks apiVersion, kind and metadata.
func (s *subject) checkIdentity(w *world) {
	s.checkKind()
	path := field.NewPath("metadata")
	s.refuse(metavalidation.ValidateLabels(s.meta.Labels, path.Child("labels"))...)
	s.refuse(apivalidation.ValidateAnnotations(s.meta.Annotations, path.Child("annotations"))...)
	for _, name := range s.accepted {
		if !slices.ContainsFunc(Rules, func(r Rule) bool { return r.Name == name }) && !slices.Contains(acceptedElsewhere, name) {
			s.report(unknownField, path.Child("annotations").Key(settings.Accept).String(), fmt.Sprintf("No rule is named %q", name))
		}
	}
	switch {
	case s.pdb != nil:
		s.checkName(isPathSegment)
	case s.isKnownKind():
		s.checkName(apivalidation.NameIsDNSSubdomain)
		s.checkReservedName(w)
	case s.Group == apiversions.OCMGroup && s.Kind == "Policy":
		// An absent or unknown namespace counts as empty: what is too long then is too long anywhere.
		if length := len(s.meta.Namespace) + len(s.meta.Name); length > apiversions.MaxOCMPolicyName {
			s.refuse(field.Invalid(path.Child("name"), s.meta.Name, fmt.Sprintf(
				"a Policy's namespace and name together must fit %d characters, and these have %d", apiversions.MaxOCMPolicyName, length)))
		}
	}
}

// checkKind catches the mistakes in apiVersion and kind that would keep every other rule from running. A group with no
// dot, or one of Kubernetes' own, cannot hold a custom resource of the same name.
func (s *subject) checkKind() {
	group, versions := apiversions.Versions(s.Kind)
	custom := strings.Contains(s.Group, ".") && !strings.HasSuffix(s.Group, ".k8s.io")
	switch {
	case s.isKnownKind() || custom:
	case versions != nil:
		s.report(unknownField, "apiVersion", fmt.Sprintf("%s is known in %s, as %s", s.Kind, group, join(versions)))
	case s.Group == admissionv1.GroupName || s.Group == policyv1.GroupName:
		s.report(unknownField, "kind", fmt.Sprintf("The group %s has no such kind", s.Group))
	}
}

func (s *subject) checkName(valid apivalidation.ValidateNameFunc) {
	path := field.NewPath("metadata")
	if s.meta.GenerateName != "" {
		s.refuseValue(path.Child("generateName"), s.meta.GenerateName, valid(s.meta.GenerateName, true))
	}
	if s.meta.Name != "" {
		s.refuseValue(path.Child("name"), s.meta.Name, valid(s.meta.Name, false))
	} else if s.meta.GenerateName == "" && s.knows("metadata.generateName") {
		s.refuse(field.Required(path.Child("name"), "name or generateName is required"))
	}
	// A server drops the namespace of a cluster-scoped object.
	if s.meta.Namespace != "" && s.Group != admissionv1.GroupName {
		s.refuseValue(path.Child("namespace"), s.meta.Namespace, apivalidation.ValidateNamespaceName(s.meta.Namespace, false))
	}
	s.refuse(apivalidation.ValidateFinalizers(s.meta.Finalizers, path.Child("finalizers"))...)
	if s.knows("metadata.ownerReferences") {
		s.refuse(apivalidation.ValidateOwnerReferences(s.meta.OwnerReferences, path.Child("ownerReferences"))...)
	}
}

// reservesStaticNames is the first version that keeps some names for the policies which it loads from files.
const reservesStaticNames = 37

func (s *subject) checkReservedName(w *world) {
	if s.Group != admissionv1.GroupName || w.minor < reservesStaticNames || s.stored || s.old != nil {
		return
	}
	for _, err := range validation.ValidateStaticSuffix(s.meta.Name, field.NewPath("metadata", "name")) {
		if w.exact {
			s.refuse(err)
		} else {
			s.reportAs(Warning, invalid, err.Field, fmt.Sprintf("From Kubernetes 1.%d, %s", reservesStaticNames, err.Detail))
		}
	}
}

func isPathSegment(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

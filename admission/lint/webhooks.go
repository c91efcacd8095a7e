package lint

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/utils/ptr"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

const (
	maxTimeoutSeconds = 30
	defaultPort       = 443
)

func (s *subject) checkWebhooks(w *world) {
	names := distinct{}
	for i := range s.webhooks.Webhooks {
		hook, path := &s.webhooks.Webhooks[i], field.NewPath("webhooks").Index(i)
		s.refuse(validation.IsFullyQualifiedName(path.Child("name"), hook.Name)...)
		if s.Version != v1beta1 {
			names.add(s, path.Child("name"), hook.Name)
		}
		s.checkClientConfig(hook.ClientConfig, path.Child("clientConfig"))
		s.checkBehaviour(hook, path)
		s.checkReviewVersions(hook.AdmissionReviewVersions, path.Child("admissionReviewVersions"))
		for j, rule := range hook.Rules {
			s.checkRule(rule, path.Child("rules").Index(j))
			s.checkExempt(rule.Rule, path.Child("rules").Index(j))
		}
		s.checkSelector(hook.NamespaceSelector, path.Child("namespaceSelector"))
		s.checkSelector(hook.ObjectSelector, path.Child("objectSelector"))
		s.checkExpressions(celcheck.Policy{Expressions: s.conditions(hook.MatchConditions, path.Child("matchConditions"))})
		s.checkPlaceholder(hook.ClientConfig.CABundle, path.Child("clientConfig", "caBundle"))
		s.checkLockout(w, hook, path.String())
	}
}

func (s *subject) checkBehaviour(hook *admissionv1.MutatingWebhook, path *field.Path) {
	oneOf(s, path.Child("failurePolicy"), hook.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
	oneOf(s, path.Child("matchPolicy"), hook.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
	harmless := []admissionv1.SideEffectClass{admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun}
	if s.Version == v1beta1 {
		allowed := append(harmless, admissionv1.SideEffectClassSome, admissionv1.SideEffectClassUnknown)
		oneOf(s, path.Child("sideEffects"), hook.SideEffects, allowed...)
	} else {
		requireOneOf(s, path.Child("sideEffects"), hook.SideEffects, harmless...)
	}
	if seconds := ptr.Deref(hook.TimeoutSeconds, 1); seconds < 1 || seconds > maxTimeoutSeconds {
		s.refuse(field.Invalid(path.Child("timeoutSeconds"), seconds, fmt.Sprintf("must be between 1 and %d", maxTimeoutSeconds)))
	}
	if s.mutating() {
		oneOf(s, path.Child("reinvocationPolicy"), hook.ReinvocationPolicy,
			admissionv1.IfNeededReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
	} else if hook.ReinvocationPolicy != nil {
		s.reportUnlisted(path.Child("reinvocationPolicy").String())
	}
}

func (s *subject) checkReviewVersions(versions []string, path *field.Path) {
	if len(versions) == 0 {
		if s.Version != v1beta1 {
			s.refuse(field.Required(path, "must list v1 or v1beta1"))
		}
		return
	}
	seen := distinct{}
	for i, version := range versions {
		seen.add(s, path.Index(i), version)
		s.refuseValue(path.Index(i), version, validation.IsDNS1035Label(version))
	}
	if !seen[v1] && !seen[v1beta1] {
		s.refuse(field.Invalid(path, versions, "must list v1 or v1beta1"))
	}
}

func (s *subject) checkClientConfig(config admissionv1.WebhookClientConfig, path *field.Path) {
	switch service := config.Service; {
	case (config.URL == nil) == (service == nil):
		if s.knows(path.Child("url").String(), path.Child("service").String()) {
			s.report(invalid, path.String(), "Required value: exactly one of url and service must be set")
		}
	case service != nil:
		port := ptr.Deref(service.Port, defaultPort)
		s.refuse(webhook.ValidateWebhookService(path.Child("service"), service.Namespace, service.Name, service.Path, port)...)
	default:
		s.checkURL(*config.URL, path.Child("url"))
	}
}

// checkURL quotes no part of the URL: the parts that a server refuses are those that hold credentials.
func (s *subject) checkURL(address string, path *field.Path) {
	if _, err := url.Parse(address); err != nil {
		s.refuse(field.Invalid(path, field.OmitValueType{}, "must be a URL of the form https://host[/path]"))
		return
	}
	for _, err := range webhook.ValidateWebhookURL(path, address, true) {
		err.BadValue = field.OmitValueType{}
		s.refuse(err)
	}
}

var injectorAnnotations = []string{
	"cert-manager.io/inject-ca-from",
	"cert-manager.io/inject-ca-from-secret",
	"cert-manager.io/inject-apiserver-ca",
	"certmanager.k8s.io/inject-ca-from",
	"certmanager.k8s.io/inject-ca-from-secret",
	"certmanager.k8s.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

func (s *subject) checkPlaceholder(bundle []byte, path *field.Path) {
	injector := slices.IndexFunc(injectorAnnotations, func(name string) bool {
		return s.meta.Annotations[name] != "" && s.meta.Annotations[name] != "false"
	})
	if injector >= 0 && len(bundle) > 0 && !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		s.report(caPlaceholder, path.String(),
			fmt.Sprintf("The bundle holds no certificate, and %s asks for one to be injected", injectorAnnotations[injector]))
	}
}

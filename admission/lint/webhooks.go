package lint

import (
	"crypto/x509"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

func (s *subject) checkWebhooks(w *world) {
	s.checkExpressions(w, celcheck.Policy{Expressions: s.expressions()})
	for i := range s.webhooks {
		hook, path := &s.webhooks[i], field.NewPath("webhooks").Index(i)
		for j, rule := range hook.Rules {
			s.checkExempt(rule.Rule, path.Child("rules").Index(j))
		}
		s.checkPlaceholder(hook.ClientConfig.CABundle, path.Child("clientConfig", "caBundle"))
		s.checkLockout(w, hook, path.String())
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

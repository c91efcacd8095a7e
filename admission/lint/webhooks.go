package lint

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

func (s *subject) checkWebhooks(w *world) {
	s.checkExpressions(w, celcheck.Policy{Expressions: s.expressions()})
	for i := range s.webhooks {
		hook, path := &s.webhooks[i], field.NewPath("webhooks").Index(i)
		s.checkRules(w, hook.Rules, path.Child("rules"))
		s.checkBundle(w, hook.ClientConfig.CABundle, path.Child("clientConfig", "caBundle").String())
		s.checkBackend(w, hook, path.String())
		s.checkLockout(w, hook, path.String())
	}
}

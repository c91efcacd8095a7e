package prepare

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/authentication"
	authenticationvalidation "k8s.io/kubernetes/pkg/apis/authentication/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
)

// validateAction validates the bodies that have no strategy, and that the server checks before the validating phase.
func validateAction(body kinds.Object) (field.ErrorList, error) {
	internal, err := kinds.Internal(body)
	switch o := internal.(type) {
	case *authentication.TokenRequest:
		return authenticationvalidation.ValidateTokenRequest(o), nil
	case *core.Binding:
		return corevalidation.ValidatePodBinding(o), nil
	}
	return nil, err
}

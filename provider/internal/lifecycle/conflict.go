package lifecycle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
)

// conflicts are the fields of an apply that other managers own with other values.
type conflicts []metav1.StatusCause

func conflictsIn(err error) conflicts {
	var status apierrors.APIStatus
	if !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) || !errors.As(err, &status) {
		return nil
	}
	return status.Status().Details.Causes
}

// stillOwned returns the conflicts that remain once ownership is as edited.
func (c conflicts) stillOwned(owners *fields.Owners, me fields.Manager) conflicts {
	foreign := map[string]bool{}
	for _, manager := range slices.DeleteFunc(owners.Of(nil), me.Is) {
		for _, path := range owners.Paths(manager) {
			foreign[path.String()] = true
		}
	}
	var remaining conflicts
	for _, cause := range c {
		if foreign[cause.Field] {
			remaining = append(remaining, cause)
		}
	}
	return remaining
}

func (c conflicts) Error() string {
	var text strings.Builder
	text.WriteString("other managers own fields that this change sets:\n")
	for _, cause := range c {
		fmt.Fprintf(&text, "  %s: %s\n", strings.TrimPrefix(cause.Field, "."), cause.Message)
	}
	fmt.Fprintf(&text, "To leave a field to its owner, remove it from the program or list it in ignoreChanges. "+
		"To take it, set the annotation %s to \"true\", or the config enablePatchForce.", settings.PatchForce)
	return text.String()
}

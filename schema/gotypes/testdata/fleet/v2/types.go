// +groupName=fleet.example.com
// +versionName=v2alpha1
package v2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/k8spolicy/pulumi-k8spolicy/schema/gotypes/testdata/fleet/v1"
)

// +kubebuilder:deprecatedversion:warning="Go back to v1."
type Ship struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Speed v1.Speed `json:"speed"`
}

// +groupName=broken.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Wreck struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:Minimum=1
	Name     string `json:"name"`
	Untagged string
}

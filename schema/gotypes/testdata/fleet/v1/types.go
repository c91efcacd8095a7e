// Package v1 uses what API packages commonly do.
//
// +groupName=fleet.example.com
package v1

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/gotypes/testdata/shared"
)

const (
	DefaultCrew = 12
	Ratio       = 0.5
)

// Speed is how fast a ship goes.
// +kubebuilder:validation:Enum=slow;fast
type Speed string

const (
	Slow Speed = "slow"
	Fast Speed = "fast"
)

// Flag takes its values from its constants.
// +enum
type Flag string

const (
	FlagRed  Flag = "Red"
	FlagBlue Flag = "Blue"
)

// +kubebuilder:validation:MinLength=1
type PortName string

type Route []PortName

// Owner has the same name as a type in another package, and the same shape as Captain.
type Owner struct {
	Name string `json:"name"`
}

type Captain struct {
	Name string `json:"name"`
}

type FirstMate Captain

// +kubebuilder:validation:XValidation:rule="!has(self.note) || self.note != ''",message="a note says something"

// ShipSpec is what a ship should be.
type ShipSpec struct {
	shared.Common `json:",inline"`

	// Speed may change at sea.
	// +kubebuilder:default=slow
	Speed Speed `json:"speed,omitempty"`
	Flag  Flag  `json:"flag,omitempty"`
	// +kubebuilder:validation:Enum=steel;wood
	Hull string `json:"hull,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=500
	Sailors *uint16 `json:"crew_size,omitempty" log:"sailors"`
	Tonnage int32   `json:"tonnage"`
	// +kubebuilder:validation:MaxItems=8
	Route   Route      `json:"route,omitempty"`
	Owner   Owner      `json:"owner"`
	Captain *Captain   `json:"captain,omitempty"`
	Mate    *FirstMate `json:"mate,omitempty"`
	// +listType=map
	// +listMapKey=name
	Guests []*Captain `json:"guests,omitempty"`

	Cargo    map[PortName][]resource.Quantity `json:"cargo,omitempty"`
	Limits   corev1.ResourceList              `json:"limits,omitempty"`
	Key      *corev1.SecretKeySelector        `json:"key,omitempty"`
	Berth    *intstr.IntOrString              `json:"berth,omitempty"`
	Selector *metav1.LabelSelector            `json:"selector,omitempty"`
	Extra    *runtime.RawExtension            `json:"extra,omitempty"`
	Every    *shared.Interval                 `json:"every,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Anything any `json:"anything,omitempty"`

	Cached string `json:"-"`
}

type ShipStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Ship is a vessel.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Speed",type=string,JSONPath=`.spec.speed`
type Ship struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ShipSpec   `json:"spec"`
	Status ShipStatus `json:"status,omitempty"`
}

// ShipList is a fleet.
// +kubebuilder:object:root=true
type ShipList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Ship `json:"items"`
}

// +kubebuilder:object:root=true
// +kubebuilder:resource:path=seas,scope=Cluster,shortName=oc
type Ocean struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Salty bool `json:"salty,omitempty"`
}

// Logbook is sent to other programs, and is part of no kind.
type Logbook struct {
	Navigator
	Entries  map[string][]string `json:"entries"`
	Previous *Logbook            `json:"previous,omitempty"`
}

type Navigator interface {
	Steer(context.Context) error
}

type Harbourmaster struct {
	Navigator Navigator
}

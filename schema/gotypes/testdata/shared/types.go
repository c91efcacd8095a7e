// Package shared has no group of its own.
//
// +kubebuilder:validation:Optional
package shared

import "time"

type Common struct {
	Note    string `json:"note"`
	Insurer *Owner `json:"insurer,omitempty"`
}

type Owner struct {
	// +required
	Company string `json:"company"`
}

// +kubebuilder:validation:Type=string
type Interval struct {
	length time.Duration
}

func (i Interval) MarshalJSON() ([]byte, error) {
	return []byte(`"` + i.length.String() + `"`), nil
}

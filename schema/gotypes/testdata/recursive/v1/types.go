// +groupName=forest.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Index map[string]Index

type Nodes []Node

type Node struct {
	Children Nodes `json:"children,omitempty"`
	Index    Index `json:"index,omitempty"`
}

type Tree struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Root Node `json:"root"`
}

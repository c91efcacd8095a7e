// Package builtin knows the kinds that Kubernetes itself serves: their resources, scopes and OpenAPI schemas.
// It reads a snapshot of real API servers, which `make builtin-snapshot` captures again.
package builtin

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
)

//go:embed snapshot.json.gz
var compressed []byte

// Snapshot is the captured file's form.
type Snapshot struct {
	// Resources lists each group's preferred version first.
	Resources []Resource
	// Definitions are OpenAPI v3 schemas without descriptions, by name. Each is parsed only when it is needed.
	Definitions map[string]json.RawMessage
}

// Resource is one version of one kind.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// Definition names the kind's schema.
	Definition string
	// Subresources are those that admission sees.
	Subresources []Subresource `json:",omitempty"`
}

// Subresource is one that can be written or connected to.
type Subresource struct {
	Name string
	// Body is the kind that a request sends, and Definition the name of its schema, if it has one.
	Body       schema.GroupVersionKind
	Definition string `json:",omitempty"`
	Operation  admission.Operation
}

// GroupVersionResource is the resource as admission rules name it.
func (r Resource) GroupVersionResource() schema.GroupVersionResource {
	return r.GroupVersion().WithResource(r.Plural)
}

// Scope is the resource's scope as a REST mapping states it.
func (r Resource) Scope() meta.RESTScope {
	if r.Namespaced {
		return meta.RESTScopeNamespace
	}
	return meta.RESTScopeRoot
}

var opened struct {
	once sync.Once
	Snapshot
}

func snapshot() *Snapshot {
	opened.once.Do(func() {
		reader, err := gzip.NewReader(bytes.NewReader(compressed))
		if err == nil {
			err = json.NewDecoder(reader).Decode(&opened.Snapshot)
		}
		if err != nil {
			panic(fmt.Errorf("the embedded snapshot is damaged: %w", err))
		}
	})
	return &opened.Snapshot
}

// Resources returns every built-in resource. The caller must not change the slice.
func Resources() []Resource {
	return snapshot().Resources
}

// MapperOf maps between the given kinds and their resources, preferring the versions that come first.
func MapperOf(resources []Resource) meta.RESTMapper {
	var versions []schema.GroupVersion
	seen := map[schema.GroupVersion]bool{}
	for _, r := range resources {
		if !seen[r.GroupVersion()] {
			seen[r.GroupVersion()] = true
			versions = append(versions, r.GroupVersion())
		}
	}
	mapper := meta.NewDefaultRESTMapper(versions)
	for _, r := range resources {
		mapper.AddSpecific(r.GroupVersionKind, r.GroupVersionResource(), r.GroupVersion().WithResource(strings.ToLower(r.Kind)), r.Scope())
	}
	return mapper
}

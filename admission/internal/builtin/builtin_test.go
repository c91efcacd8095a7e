package builtin

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
)

func TestEveryResourceHasASchema(t *testing.T) {
	require.NotEmpty(t, Resources())
	for _, r := range Resources() {
		resolved, err := resolver.PopulateRefs(Definition, RefPrefix+r.Definition)
		require.NoError(t, err, r)
		require.Contains(t, resolved.Properties["metadata"].Properties, "labels", r)
	}
}

func TestMapperKnowsIrregularPluralsAndScopes(t *testing.T) {
	endpoints, err := MapperOf(Resources()).RESTMapping(schema.GroupKind{Kind: "Endpoints"})
	require.NoError(t, err)
	require.Equal(t, "endpoints", endpoints.Resource.Resource)
	require.Equal(t, meta.RESTScopeNamespace, endpoints.Scope)

	node, err := MapperOf(Resources()).RESTMapping(schema.GroupKind{Kind: "Node"})
	require.NoError(t, err)
	require.Equal(t, meta.RESTScopeRoot, node.Scope)
}

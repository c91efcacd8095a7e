// Package lint_test holds the lint rules to a real API server, and runs the command and the policy pack.
package lint_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func read(t *testing.T, paths ...string) []map[string]any {
	t.Helper()
	documents, err := manifest.Read(paths, nil)
	require.NoError(t, err)
	require.NotEmpty(t, documents)
	var objects []map[string]any
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

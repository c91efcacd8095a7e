package diff_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
)

func TestOnlyDurationsAndQuantitiesAreCanonicalized(t *testing.T) {
	for _, c := range []struct {
		declared, live string
		canonicalized  bool
	}{
		{"90s", "1m30s", true}, {"1024Mi", "1Gi", true}, {"1000m", "1", true},
		{"1m30s", "90s", false}, {"90s", "1m31s", false}, {"1.10", "1100m", false}, {"1e999999999", "1", false},
	} {
		require.Equal(t, c.canonicalized, diff.Canonicalized([]any{c.declared}, []any{c.live}), c)
	}
}

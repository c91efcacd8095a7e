package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
)

func TestNewestIsTheLinkedVersion(t *testing.T) {
	assert.Equal(t, Newest, compatibility.DefaultBuildEffectiveVersion().BinaryVersion().Minor())
}

func TestNearest(t *testing.T) {
	for text, want := range map[string][]any{
		"1.30": {Oldest, true}, "v1.34.3-gke.1": {uint(34), true}, "1.37.9": {Newest, true},
		"1.29": {Oldest, false}, "1.38": {Newest, false}, "2.0": {Newest, false},
	} {
		minor, inRange, err := Nearest(text)
		require.NoError(t, err)
		assert.Equal(t, want, []any{minor, inRange}, text)
	}
	_, _, err := Nearest("latest")
	assert.ErrorContains(t, err, "not a Kubernetes version")
}

func TestAProcessSimulatesOneVersion(t *testing.T) {
	require.NoError(t, Set(31))
	assert.Equal(t, "1.34", feature.DefaultMutableFeatureGate.EmulationVersion().String())
	assert.Equal(t, "1.30", Effective().MinCompatibilityVersion().String())
	assert.NoError(t, Set(31))
	assert.ErrorContains(t, Set(32), "simulates Kubernetes 1.31 already")
	assert.Equal(t, uint(31), Current())
}

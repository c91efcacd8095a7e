package provider_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// testdata/state-v1.json has an object and a Patch in state format 1. It names no cluster, so that it fits any.
func TestStateOfFormatOneOpens(t *testing.T) {
	f := setUp(t)
	stored, err := filepath.Abs("testdata/state-v1.json")
	require.NoError(t, err)
	f.apply("k8spolicy-0123456789ab-objecx", configuration("stored", hook("a")))
	f.apply("k8spolicy-0123456789ac-patchx", configuration("stored", "{name: a.example.com, timeoutSeconds: 3}"))
	f.Pulumi("stack", "import", "--file", stored).OK()
	f.declare(object("r", configuration("stored", hook("a")))).Up("--refresh").OK("1 deleted")
	require.EqualValues(t, 7, f.field("stored", "webhooks[0].timeoutSeconds"))
	f.Destroy().OK()
	require.Nil(t, f.live("stored"))
}

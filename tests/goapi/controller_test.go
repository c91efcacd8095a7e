package goapi

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// TestController runs the tests in testdata/controller, which import the types generated from every kind of source.
func TestController(t *testing.T) {
	cluster := harness.Shared(t)
	module := newModule(t)
	require.NoError(t, os.CopyFS(module, os.DirFS("testdata/controller")))

	crds := []string{"testdata/crds.yaml", "testdata/hostile.yaml", "testdata/unspeakable.yaml"}
	generate(t, filepath.Join(module, "crds"), crds...)
	for _, file := range crds {
		cluster.Kubectl(t, "", "create", "-f", file)
	}
	builtin := generate(t, filepath.Join(module, "builtin"))
	fleet := generate(t, filepath.Join(module, "gotypes"), goTypesFlags(fleetPackages())...)
	// The server gets the CRDs that controller-gen makes of the generated types.
	for _, definition := range controllerGen(t, filepath.Join(builtin, "ocm", "..."), filepath.Join(fleet, "...")) {
		manifest, err := json.Marshal(definition)
		require.NoError(t, err)
		cluster.Kubectl(t, string(manifest), "create", "-f", "-")
	}
	cluster.Kubectl(t, "", "wait", "--for=condition=Established", "--timeout=120s", "crd", "--all")
	generate(t, filepath.Join(module, "live"), "--cluster", "--kubeconfig", cluster.Kubeconfig, "--group", "toys.example.com", "--group", "apps")

	t.Setenv("KUBECONFIG", cluster.Kubeconfig)
	harness.Run(t, ".", "go", "build", "-C", module, "./...")
	out := harness.Run(t, ".", "go", "test", "-C", module, "-vet=off", "-ldflags=-s -w", "-v", ".")
	for _, name := range []string{"TestClient", "TestPayloadsAndConstants", "TestObjectsSurviveAnUpdate", "TestCopiesShareNoMemory"} {
		assert.Contains(t, out, "--- PASS: "+name)
	}
}

package goapi

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

type definitions map[string]apiextensionsv1.CustomResourceDefinition

func readDefinitions(t *testing.T, paths ...string) definitions {
	t.Helper()
	found := definitions{}
	for _, object := range harness.Load(t, paths...) {
		data, err := json.Marshal(object)
		require.NoError(t, err)
		var definition apiextensionsv1.CustomResourceDefinition
		require.NoError(t, json.Unmarshal(data, &definition))
		found[definition.Name] = definition
	}
	return found
}

// controllerGen does what `controller-gen crd:allowDangerousTypes=true` does.
func controllerGen(t *testing.T, packages ...string) definitions {
	t.Helper()
	var generator genall.Generator = crd.Generator{AllowDangerousTypes: new(true)}
	runtime, err := genall.Generators{&generator}.ForRoots(packages...)
	require.NoError(t, err)
	out := t.TempDir()
	runtime.OutputRules.Default = genall.OutputToDirectory(out)
	require.False(t, runtime.Run(), "controller-gen printed errors")
	return readDefinitions(t, out)
}

func assertEquivalent(t *testing.T, want, got definitions) {
	t.Helper()
	assert.Len(t, got, len(want))
	for name := range want {
		assert.Empty(t, cmp.Diff(meaning(t, want[name]), meaning(t, got[name])), name)
	}
}

// assertRoundTrip generates types from the CRDs at path, and CRDs from the types.
func assertRoundTrip(t *testing.T, path string) (types string) {
	t.Helper()
	types = generate(t, newModule(t), path)
	assertEquivalent(t, readDefinitions(t, path), controllerGen(t, filepath.Join(types, "...")))
	return types
}

func TestControllerGenRestoresCRDs(t *testing.T) {
	assertRoundTrip(t, "testdata/crds.yaml")
	assertRoundTrip(t, "testdata/hostile.yaml")
}

func TestControllerGenUpgradesV1beta1(t *testing.T) {
	types := generate(t, newModule(t), "testdata/legacy.yaml")
	assertEquivalent(t, readDefinitions(t, "testdata/legacy-as-v1.yaml"), controllerGen(t, filepath.Join(types, "...")))
}

func TestControllerGenSeesGoTypesUnchanged(t *testing.T) {
	types := generate(t, newModule(t), goTypesFlags(fleetPackages())...)
	assertEquivalent(t, controllerGen(t, fleetPackages()...), controllerGen(t, filepath.Join(types, "...")))
}

func TestControllerGenRestoresThePropagatorsCRDs(t *testing.T) {
	harness.Prepare(t, "make", "ocm-sources")
	propagator := harness.Run(t, ".", "go", "list", "-C", harness.Path("tools", "ocm"), "-m", "-f", "{{.Dir}}",
		"open-cluster-management.io/governance-policy-propagator")
	shipped, err := filepath.Glob(filepath.Join(strings.TrimSpace(propagator), "deploy", "crds", "*.yaml"))
	require.NoError(t, err)
	types := generate(t, newModule(t))
	assertEquivalent(t, readDefinitions(t, shipped...), controllerGen(t, filepath.Join(types, "ocm", "...")))
}

func TestCorpus(t *testing.T) {
	projects, err := os.ReadDir(harness.Corpus(t, "crds"))
	require.NoError(t, err)
	for _, project := range projects {
		t.Run(project.Name(), func(t *testing.T) {
			types := assertRoundTrip(t, harness.Corpus(t, "crds", project.Name()))
			harness.Run(t, ".", harness.Path("scripts", "compile-goapi.sh"), types)
		})
	}
}

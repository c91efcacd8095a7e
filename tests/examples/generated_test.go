package examples_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestGeneratedSDKsKeepOddNamesAndLargeIntegers(t *testing.T) {
	const project, definition = "testdata/odd", "testdata/odd/crd.yaml"
	out := harness.GoDir(t)
	harness.Run(t, ".", harness.Binary(t, "k8spolicy"), "gen", definition, "--name", "odd-names", "--lang", "go,python", "--out", out)
	harness.Shared(t).Apply(t, "installer", harness.Object(t, harness.Read(t, definition)))
	expected := harness.Parse(t, harness.Read(t, project+"/object.yaml"))[0]

	roundTrip := func(t *testing.T, example program) {
		t.Cleanup(func() {
			example.Destroy().OK()
			assert.Nil(t, live(t, expected))
		})
		example.up().OK()
		assert.Equal(t, expected, live(t, expected))
		assert.Equal(t, map[string]any{"read": "a e 9007199254740991 k", "lookedUp": "k own", "missing": false}, example.Outputs())
	}
	t.Run("go", func(t *testing.T) {
		roundTrip(t, goProgramWith(t, project, filepath.Join(out, "go")))
	})
	t.Run("python", func(t *testing.T) {
		site := t.TempDir()
		harness.Run(t, out, pythonTool(t, "pip"), "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, "./python")
		example := pythonProgram(t, project)
		example.Env = append(example.Env, "PYTHONPATH="+site)
		roundTrip(t, example)
	})
}

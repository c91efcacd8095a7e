package generator

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// YAML is the language whose host is at hand. The others get the same schema from the plugin.
func TestPulumiPackageAddGivesTheSamePackageAsGen(t *testing.T) {
	cluster := harness.Shared(t)
	install(t, cluster, awkward)
	stack := harness.NewYAMLStack(t, cluster, `name: added
runtime: yaml
resources:
  widget:
    type: awkward:awkward.example.com/v1:Widget
    properties:
      metadata: {name: added}
      topLevel: escaped
      spec: {xForwardedForValue: required}
`)
	stack.Pulumi("plugin", "install", "resource", "k8spolicy", version.Version, "--file", harness.Binary(t, "pulumi-resource-k8spolicy")).OK()
	harness.Write(t, stack.Dir, "crds.yaml", harness.Read(t, awkward))
	stack.Run(harness.Path(".tools", "bin", "pulumi"), "package", "add", "k8spolicy", "crds.yaml", "--", "--name", "awkward").OK()
	want := load(t, schema.Sources{Name: "awkward", Paths: []string{awkward}})
	assert.Contains(t, harness.Read(t, stack.Dir, "sdks", "awkward", "awkward-"+version.Version+".yaml"), base64.StdEncoding.EncodeToString(want.Parameter))

	stack.Up().OK()
	assert.Equal(t, "escaped", cluster.Get(t, "awkward.example.com/v1", "Widget", "default/added").Object["top-level"])
	stack.Destroy().OK()
}

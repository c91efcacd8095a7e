package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

func TestBuiltinOpenClusterManagement(t *testing.T) {
	const group = "policy.open-cluster-management.io/"
	pkg, err := schema.Builtin()
	require.NoError(t, err)
	for _, name := range []string{"v1:Policy", "v1:PlacementBinding", "v1beta1:PolicySet", "v1beta1:PolicyAutomation"} {
		for _, suffix := range []string{"", "Patch", "List"} {
			kind, _, ok := pkg.Resource("k8spolicy:" + group + name + suffix)
			require.True(t, ok, name+suffix)
			assert.True(t, kind.Namespaced)
			assert.True(t, json.Valid(kind.Validation), "%s is checked offline", name)
		}
	}
	assert.Equal(t, "ocm/v1beta1", pkg.Modules()[group+"v1beta1"])

	spec := pkg.API.Types[group+"v1beta1:PolicyAutomationSpec"]
	assert.Equal(t, []string{"once", "everyEvent", "disabled"}, pkg.API.Types[spec.Field("mode").Shape.Ref].Enum)
	automation := pkg.API.Types[spec.Field("automationDef").Shape.Ref]
	for name, form := range map[string]model.Form{"extra_vars": model.JSON, "secret": model.String, "jobTtl": model.Int64} {
		assert.Equal(t, form, automation.Field(name).Shape.Form)
		assert.Equal(t, name, automation.Field(name).Property())
	}
}

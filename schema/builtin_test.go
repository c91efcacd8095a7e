package schema_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

const admission = "admissionregistration.k8s.io/"

func TestBuiltinSurface(t *testing.T) {
	const ocm = "policy.open-cluster-management.io/"
	pkg := builtin(t)
	var tokens []string
	for _, row := range []struct {
		group, versions, kind, plural string
		namespaced                    bool
	}{
		{admission, "v1 v1beta1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", false},
		{admission, "v1 v1beta1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", false},
		{admission, "v1 v1beta1 v1alpha1", "MutatingAdmissionPolicy", "mutatingadmissionpolicies", false},
		{admission, "v1 v1beta1 v1alpha1", "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings", false},
		{admission, "v1 v1beta1 v1alpha1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", false},
		{admission, "v1 v1beta1 v1alpha1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", false},
		{"policy/", "v1 v1beta1", "PodDisruptionBudget", "poddisruptionbudgets", true},
		{"policy/", "v1beta1", "PodSecurityPolicy", "podsecuritypolicies", false},
		{"core/", "v1", "ConfigMap", "configmaps", true},
		{ocm, "v1", "Policy", "policies", true},
		{ocm, "v1", "PlacementBinding", "placementbindings", true},
		{ocm, "v1beta1", "PolicyAutomation", "policyautomations", true},
		{ocm, "v1beta1", "PolicySet", "policysets", true},
	} {
		for version := range strings.FieldsSeq(row.versions) {
			for suffix, want := range map[string]schema.Variant{"": schema.Plain, "Patch": schema.Patch, "List": schema.List} {
				token := "k8spolicy:" + row.group + version + ":" + row.kind + suffix
				kind, variant, ok := pkg.Resource(token)
				require.True(t, ok, token)
				assert.Equal(t, []any{want, row.kind, row.plural, row.namespaced}, []any{variant, kind.Name, kind.Plural, kind.Namespaced})
				assert.Equal(t, token, pkg.Token(kind, variant))
				tokens = append(tokens, token)
			}
		}
	}
	assert.ElementsMatch(t, tokens, slices.Collect(maps.Keys(specOf(t, pkg).Resources)))
	_, _, ok := pkg.Resource("kubernetes:policy/v1:PodDisruptionBudget")
	assert.False(t, ok)
}

func TestBuiltinMerging(t *testing.T) {
	types := builtin(t).API.Types
	shape := func(id model.TypeID, field string) model.Shape { return types[id].Field(field).Shape }
	for _, version := range []model.TypeID{"v1", "v1beta1"} {
		assert.Equal(t, []string{"name"}, shape(admission+version+":MutatingWebhookConfiguration", "webhooks").MergeKeys)
		assert.Equal(t, []string{"name"}, shape(admission+version+":ValidatingWebhookConfiguration", "webhooks").MergeKeys)
		assert.Equal(t, []string{"name"}, shape(admission+version+":ValidatingAdmissionPolicySpec", "variables").MergeKeys)
		assert.Equal(t, []string{"name"}, shape(admission+version+":MutatingAdmissionPolicySpec", "matchConditions").MergeKeys)
		assert.Empty(t, shape(admission+version+":MutatingAdmissionPolicySpec", "variables").MergeKeys)
		assert.Empty(t, shape(admission+version+":ValidatingWebhook", "rules").MergeKeys)
		assert.True(t, shape(admission+version+":ValidatingAdmissionPolicyBindingSpec", "validationActions").Set)
		assert.True(t, types[admission+version+":MatchResources"].Atomic)
		assert.Equal(t, "byte", shape(admission+version+":WebhookClientConfig", "caBundle").Format)
	}
	assert.True(t, types["meta/v1:LabelSelector"].Atomic)
	assert.True(t, shape("meta/v1:ObjectMeta", "finalizers").Set)
	assert.Equal(t, []string{"uid"}, shape("meta/v1:ObjectMeta", "ownerReferences").MergeKeys)
}

func TestOldWebhookTypes(t *testing.T) {
	spec := specOf(t, builtin(t))
	validating := map[string]string{
		"admissionReviewVersions": "[]string", "clientConfig": "WebhookClientConfig!", "failurePolicy": "FailurePolicy",
		"matchPolicy": "MatchPolicy", "name": "string!", "namespaceSelector": "LabelSelector", "objectSelector": "LabelSelector",
		"rules": "[]RuleWithOperations", "sideEffects": "SideEffectClass", "timeoutSeconds": "integer",
	}
	mutating := maps.Clone(validating)
	mutating["reinvocationPolicy"] = "ReinvocationPolicy"
	for name, want := range map[string]map[string]string{
		"ValidatingWebhook":            validating,
		"MutatingWebhook":              mutating,
		"MutatingWebhookConfiguration": {"apiVersion": "string", "kind": "string", "metadata": "ObjectMeta", "webhooks": "[]MutatingWebhook"},
		"RuleWithOperations":           {"apiGroups": "[]string", "apiVersions": "[]string", "operations": "[]Operation", "resources": "[]string", "scope": "Scope"},
		"ServiceReference":             {"name": "string!", "namespace": "string!", "path": "string", "port": "integer"},
		"ServiceReferencePatch":        {"name": "string", "namespace": "string", "path": "string", "port": "integer"},
		"WebhookClientConfig":          {"caBundle": "string", "service": "ServiceReference", "url": "string"},
		"WebhookClientConfigPatch":     {"caBundle": "string", "service": "ServiceReferencePatch", "url": "string"},
	} {
		assert.Equal(t, want, typeFields(t, spec, "k8spolicy:"+admission+"v1beta1:"+name), name)
	}
	assert.Contains(t, spec.Resources["k8spolicy:"+admission+"v1beta1:MutatingWebhookConfiguration"].DeprecationMessage, "Deprecated in v1.16")
}

func TestResourceVariants(t *testing.T) {
	const pdb = "k8spolicy:policy/v1:PodDisruptionBudget"
	spec := specOf(t, builtin(t))
	for suffix, want := range map[string]map[string]string{
		"":      {"apiVersion": "string", "kind": "string", "metadata": "ObjectMeta", "spec": "PodDisruptionBudgetSpec"},
		"Patch": {"apiVersion": "string", "kind": "string", "metadata": "ObjectMetaPatch", "spec": "PodDisruptionBudgetSpecPatch"},
		"List":  {"apiVersion": "string", "kind": "string", "metadata": "ListMeta", "items": "[]PodDisruptionBudget!"},
	} {
		resource := spec.Resources[pdb+suffix]
		assert.Equal(t, want, fieldsOf(resource.InputProperties, resource.RequiredInputs))
		assert.Equal(t, "policy/v1", resource.InputProperties["apiVersion"].Const)
		assert.Equal(t, "PodDisruptionBudget"+strings.TrimSuffix(suffix, "Patch"), resource.InputProperties["kind"].Const)
		assert.Equal(t, []pschema.AliasSpec{{Type: "k8spolicy:policy/v1beta1:PodDisruptionBudget" + suffix}}, resource.Aliases)
	}
	assert.Contains(t, spec.Resources[pdb].Properties, "status")
	assert.ElementsMatch(t, []string{"namespace", "name", "labelSelector", "fieldSelector"},
		slices.Collect(maps.Keys(spec.Resources[pdb].ListInputs.Properties)))
	assert.Equal(t, "integer|string", typeFields(t, spec, pdb+"Spec")["minAvailable"])
	for token, object := range spec.Types {
		if strings.HasSuffix(token, "Patch") {
			assert.True(t, len(object.Required) == 0 || strings.HasSuffix(token, ":JSONPatch"), token)
		}
	}
}

func TestProviderConfig(t *testing.T) {
	pkg := builtin(t)
	spec := specOf(t, pkg)
	for _, setting := range settings.All {
		assert.Equal(t, setting.Description, spec.Config.Variables[setting.Name].Description)
		assert.Equal(t, setting.Secret, spec.Provider.InputProperties[setting.Name].Secret)
	}
	assert.Nil(t, spec.Parameterization)
	// An SDK would put a default into every request, and one from the environment into the state.
	assert.NotRegexp(t, `"default(Info)?":`, schemaText(t, pkg))
}

func BenchmarkBuiltin(b *testing.B) {
	for b.Loop() {
		builtin(b).Resource("k8spolicy:policy/v1:PodDisruptionBudget")
	}
}

package names

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

func propertiesOf(isResource bool, wireNames ...string) map[string]string {
	object := &model.Type{Open: true}
	for _, name := range wireNames {
		object.Fields = append(object.Fields, model.Field{Name: name})
	}
	escape(object, isResource, nil)
	properties := map[string]string{}
	for _, field := range object.Fields {
		properties[field.Name] = field.Property()
	}
	return properties
}

// These names are in users' programs and state, so none of them may change.
func TestProperties(t *testing.T) {
	for wire, want := range map[string]string{
		"extra_vars": "extra_vars", "URL": "URL", "default": "default", "id": "id",
		"policy-templates": "policyTemplates", "example.com/tier": "exampleComTier", "TLS-mode": "tlsMode",
		"$ref": "ref", "3d": "field3d", "": "field", "名前": "field", "__proto__": "proto", "from_": "from",
		"pulumi": "pulumiValue", "constructor": "constructorValue", "additionalFields": "additionalFieldsValue",
		"toFooOutput": "toFooOutputValue", "List": "list",
	} {
		assert.Equal(t, want, propertiesOf(false, wire)[wire], wire)
	}
	assert.Equal(t, map[string]string{"id": "idValue", "urn": "urnValue", "Kind": "kindValue", "kind": "kind"},
		propertiesOf(true, "id", "urn", "Kind", "kind"))
	assert.Equal(t, map[string]string{"foo-bar": "fooBarValue", "foo_bar": "fooBar2", "fooBar": "fooBar"},
		propertiesOf(false, "foo_bar", "foo-bar", "fooBar"))
}

func TestRandomPropertiesAreDistinctIdentifiers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "A", "b", "_", "-", ".", "2", "$", "é", "Value", "id", "to", "Output", "field"}
	for range 300 {
		wire := map[string]bool{}
		for range 40 {
			var name strings.Builder
			for range random.IntN(4) {
				name.WriteString(parts[random.IntN(len(parts))])
			}
			wire[name.String()] = true
		}
		var all []string
		for name := range wire {
			all = append(all, name)
		}
		seen := map[string]bool{}
		for _, property := range propertiesOf(true, all...) {
			require.Regexp(t, `^[A-Za-z][A-Za-z0-9_]*$`, property)
			require.False(t, seen[fold(property)], property)
			seen[fold(property)] = true
		}
	}
}

func TestScopeAvoidsDerivedNames(t *testing.T) {
	scope := Scopes{}.Of("m")
	assert.Equal(t, "Foo", scope.Resource("Foo"))
	assert.Equal(t, "FooStateResource", scope.Resource("FooState"))
	assert.Equal(t, "ObjectResource", scope.Resource("Object"))
	assert.Equal(t, "FooArrayValue", scope.Type("FooArray"))
	assert.Equal(t, "FOOValue", scope.Type("FOO"))
	assert.Equal(t, "Foo2", scope.Type("Foo"))
	assert.Equal(t, "BarMap", scope.Type("BarMap"))
	assert.Equal(t, "BarValue", scope.Type("Bar"), "Bar would declare BarMap again")
	assert.Equal(t, "BazArgsValue", scope.Type("BazArgs"))
}

func TestEnumMembers(t *testing.T) {
	scope := Scopes{}.Of("m")
	values := []string{"*", "=", "!=", "=~", "", "CREATE", "create", "ROUND_ROBIN", "JSONPatch", "1.2", "Output", "…"}
	members := scope.Members(scope.Type("Mode"), values, nil)
	var inOrder []string
	for _, value := range values {
		inOrder = append(inOrder, members[value])
	}
	assert.Equal(t,
		[]string{"All", "Equal", "NotEqual", "EqualMatch", "Empty", "Create", "CreateValue", "RoundRobin", "JSONPatch", "Value12", "OutputValue", "Value"},
		inOrder)
}

func TestModules(t *testing.T) {
	want := map[string]string{
		"policy/v1":                            "policy/v1",
		"policy.example.com/v1":                "policyexample/v1",
		"policy.open-cluster-management.io/v1": "ocm/v1",
		"networking.istio.io/v1":               "networkingistio/v1",
		"networking.k8s.io/v1":                 "networkingk8s/v1",
		"cert-manager.io/v1":                   "certmanager/v1",
		"cert-manager.io/v1-a":                 "certmanager/v1a",
		"cert-manager.io/v1a":                  "certmanager/v1a2",
		"config.gatekeeper.sh/default":         "configgatekeeper/default2",
		"3scale.net/v1":                        "group3scale/v1",
	}
	var modules []string
	for module := range want {
		modules = append(modules, module)
	}
	assert.Equal(t, want, Modules(modules, nil))
}

func TestPackageNames(t *testing.T) {
	for group, want := range map[string]string{
		"policies.kyverno.io": "kyverno", "cert-manager.io": "cert-manager", "gateway.networking.k8s.io": "gateway",
		"apps": "apps", "3scale.net": "k8s3scale", "stacks.pulumi.com": "k8spulumi",
	} {
		assert.Equal(t, want, Package(group))
	}
	for _, name := range []string{"", "Kyverno", "a_b", "a-", "../x", "1a", "pulumi", "input", "kubernetes", "class"} {
		assert.Error(t, CheckPackage(name), name)
	}
}

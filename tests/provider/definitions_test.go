package provider_test

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// gadget is a custom kind in a group of its own.
type gadget struct {
	*fixture
	group string
	pkg   *schema.Package
}

// gadgetDefinition has a version for each "name: schema of the spec". The last is stored.
func gadgetDefinition(group string, versions ...string) string {
	for i, version := range versions {
		name, spec, _ := strings.Cut(version, ": ")
		versions[i] = fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, %s}}}}}", name, i == len(versions)-1, spec)
	}
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%s}, "+
		"spec: {group: %[1]s, scope: Cluster, names: {kind: Gadget, plural: gadgets}, versions: [%s]}}", group, strings.Join(versions, ", "))
}

func packageOf(t *testing.T, definitions string, flags ...string) *schema.Package {
	dir := t.TempDir()
	harness.Write(t, dir, "definitions.yaml", definitions)
	pkg, err := schema.FromArgs(append([]string{filepath.Join(dir, "definitions.yaml"), "--name", "gadgets"}, flags...))
	require.NoError(t, err)
	return pkg
}

func install(t *testing.T, cluster *harness.Cluster, definition string) {
	crd := harness.Object(t, definition)
	cluster.Apply(t, "operator", crd)
	cluster.Kubectl(t, "", "wait", "--for=condition=Established", "crd/"+crd.GetName())
}

func setUpGadget(t *testing.T, label string, versions ...string) gadget {
	g := gadget{fixture: setUp(t), group: label + ".example.com"}
	definition := gadgetDefinition(g.group, versions...)
	install(t, g.cluster, definition)
	g.pkg = packageOf(t, definition)
	return g
}

func (g gadget) declareIn(version, spec string, options ...pulumi.ResourceOption) *fixture {
	return g.fixture.declare(object("it", "{apiVersion: "+g.group+"/"+version+", kind: Gadget, metadata: {name: it}, spec: {"+spec+"}}", options...).in(g.pkg))
}

func (g gadget) declare(spec string, options ...pulumi.ResourceOption) *fixture {
	return g.declareIn("v1", spec, options...)
}

func (g gadget) liveSpec() any {
	return g.cluster.Get(g.t, g.group+"/v1", "Gadget", "it").Object["spec"]
}

func TestEmptiedObjectsAndListsAreStoredEmpty(t *testing.T) {
	g := setUpGadget(t, "emptied", "v1: properties: {size: {type: integer}, alarm: {type: object, properties: {hour: {type: integer}}}, "+
		"values: {type: object, x-kubernetes-preserve-unknown-fields: true}, tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}}")
	g.declare("size: 1, alarm: {hour: 7}, values: {probe: {path: /}}, tags: [a]").Up().OK()
	g.declare("size: 2, alarm: {}, values: {probe: {}}, tags: []").Preview().OK()
	g.Up().OK()
	empty := map[string]any{}
	require.Equal(t, map[string]any{"size": int64(2), "alarm": empty, "values": map[string]any{"probe": empty}, "tags": []any{}}, g.liveSpec())
	require.Len(t, g.cluster.Get(t, g.group+"/v1", "Gadget", "it").GetManagedFields(), 1)
	g.requireSettled()
}

func TestMovingToAVersionWithMoreFieldsUpdatesInPlace(t *testing.T) {
	g := setUpGadget(t, "moved", "v1beta1: properties: {size: {type: integer}}", "v1: properties: {size: {type: integer}, mode: {type: string, default: quiet}}")
	g.declareIn("v1beta1", "size: 1").Up().OK()
	g.declare("size: 1", pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String("gadgets:" + g.group + "/v1beta1:Gadget")}})).Preview().OK()
	require.Equal(t, apitype.OpUpdate, g.Up().OK().Step("it").Op)
	g.declare("size: 2").Up().OK()
	require.Equal(t, map[string]any{"size": int64(2), "mode": "quiet"}, g.liveSpec())
}

func TestAControllersCanonicalSpellingIsNoConflict(t *testing.T) {
	g := setUpGadget(t, "respelt", "v1: properties: {every: {type: string}, memory: {type: string}, release: {type: string}, size: {type: integer}}")
	g.declare("every: 90s, memory: 1024Mi, release: '1.10', size: 1").Up().OK()
	g.kubectlPatch("gadgets."+g.group, "it", "{spec: {every: 1m30s, memory: 1Gi}}")
	g.requireSettled()
	g.declare("every: 90s, memory: 1024Mi, release: '1.10', size: 2").Up().OK()
	g.declare("every: 2m, memory: 1024Mi, release: '1.10', size: 2").Up().OK()
	require.Equal(t, "2m", at(g.liveSpec(), "every"))
	g.kubectlPatch("gadgets."+g.group, "it", "{spec: {every: 120s, release: '1100m'}}")
	g.Up("--refresh").Fails(`the program has "2m", and "kubectl-patch" set "120s"`, `"1.10"`)
}

func TestADefinitionMayBeUpgradedInTheSameUpdate(t *testing.T) {
	g := setUpGadget(t, "upgraded", "v1: properties: {size: {type: integer, maximum: 5}}")
	g.declare("size: 1").Up().OK()
	upgraded := gadgetDefinition(g.group, "v1: properties: {size: {type: integer, maximum: 9}, quiet: {type: boolean}}")
	g.pkg = packageOf(t, upgraded)
	g.declare("size: 7").Preview().OK("fine if the update first upgrades it")
	g.declare("size: 1, quiet: true").Preview().OK("fine if the update first upgrades it")
	g.Up().Fails("field not declared in schema")
	g.SetConfig("gadgets:checks", "off")
	g.declare("size: 10").Preview().Fails("spec.size")
	install(t, g.cluster, upgraded)
	g.declare("size: 7, quiet: true").Up().OK()
}

func TestReplacingAnImmutableFieldNamesDeleteBeforeReplace(t *testing.T) {
	g := setUpGadget(t, "immutable", "v1: properties: {model: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}}")
	g.declare("model: small").Up().OK()
	g.declare("model: large").Preview().Fails("is immutable")
	replacing := pulumi.ReplaceOnChanges([]string{"spec.model"})
	// The engine makes the same calls in a preview with and without deleteBeforeReplace, so neither can fail.
	g.declare("model: large", replacing).Preview().OK("will fail unless", "deleteBeforeReplace", "is immutable")
	g.Up().Fails("set deleteBeforeReplace", "is immutable")
	g.declare("model: large", replacing, pulumi.DeleteBeforeReplace(true)).Preview().OK("will fail unless")
	g.Up().OK()
	require.Equal(t, "large", at(g.liveSpec(), "model"))
}

func TestARuleWithAnOptionalOldValueJudgesAnUpdateAsOne(t *testing.T) {
	g := setUpGadget(t, "ratcheted", "v1: properties: {size: {type: integer, x-kubernetes-validations: "+
		"[{rule: 'oldSelf.hasValue() || self == 1', optionalOldSelf: true, message: must start at 1}]}}")
	g.declare("size: 2").Preview().Fails("must start at 1")
	g.declare("size: 1").Up().OK()
	g.declare("size: 2").Up().OK()
	g.requireSettled()
}

func TestADeletedDefinitionNamesThePermissionThatWouldShowIt(t *testing.T) {
	g := setUpGadget(t, "undefined", "v1: properties: {size: {type: integer}}")
	own := "{apiGroups: [" + g.group + "], resources: [gadgets], verbs: [get, create, patch, delete]}"
	g.as("gadget-user", "["+own+"]")
	g.declare("size: 1").Up().OK()
	g.cluster.Kubectl(t, "", "delete", "crd", "gadgets."+g.group)
	g.Destroy().Fails("get on customresourcedefinitions.apiextensions.k8s.io")
	g.as("gadget-user", "["+own+", {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}]")
	g.Destroy().OK()
}

func TestASecretsStringDataSettlesAndLosesItsKeys(t *testing.T) {
	f := setUp(t)
	core := packageOf(t, f.cluster.Kubectl(t, "", "get", "--raw", "/openapi/v3/api/v1"), "--kind", "Secret")
	program := func(texts string) *fixture {
		return f.declare(object("s", "{apiVersion: v1, kind: Secret, metadata: {name: texts}, stringData: {"+texts+"}}").in(core))
	}
	data := func() any { return f.cluster.Get(t, "v1", "Secret", "default/texts").Object["data"] }
	program("user: admin, password: hunter2").Up().OK()
	f.requireSettled()
	program("password: hunter2").Up().OK()
	want := map[string]any{"password": base64.StdEncoding.EncodeToString([]byte("hunter2"))}
	require.Equal(t, want, data())

	f.kubectlPatch("secret", "texts", "{stringData: {password: swordfish}}")
	f.requireHidden("hunter2|swordfish|aHVudGVy|c3dvcmRm", f.Up("--refresh", "--diff").Fails("the program has [secret]"))
}

// "pulumi package add" keeps no names, so the property maxSize goes to the field that is spelt so.
func TestAPropertyThatGoesToAnotherFieldIsAChange(t *testing.T) {
	g := setUpGadget(t, "respelled", "v1: properties: {max-size: {type: integer}}")
	g.declare("maxSize: 5").Up().OK()
	require.Equal(t, map[string]any{"max-size": int64(5)}, g.liveSpec())

	newer := gadgetDefinition(g.group, "v1: properties: {max-size: {type: integer}, maxSize: {type: integer}}")
	install(t, g.cluster, newer)
	g.pkg = packageOf(t, newer)
	step := g.declare("maxSize: 5").Preview().OK().Step("it")
	require.Equal(t, apitype.OpUpdate, step.Op)
	require.Equal(t, apitype.DiffDelete, step.DetailedDiff["spec.maxSizeValue"].Kind)
	require.Equal(t, apitype.DiffAdd, step.DetailedDiff["spec.maxSize"].Kind)

	require.Equal(t, apitype.OpSame, g.declare("maxSizeValue: 5").Up().OK().Step("it").Op)
	g.declare("maxSizeValue: 5, maxSize: 6").Up().OK()
	require.Equal(t, map[string]any{"max-size": int64(5), "maxSize": int64(6)}, g.liveSpec())
	g.requireSettled()
}

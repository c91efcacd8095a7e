package kotlin

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// Users of the community's Kotlin SDK construct and destructure these classes by position.
func TestOutputsKeepTheirKnownSignatures(t *testing.T) {
	const (
		before = "admissionReviewVersions:List<String>? clientConfig:WebhookClientConfig failurePolicy:String? matchPolicy:String? " +
			"name:String namespaceSelector:LabelSelector? objectSelector:LabelSelector? "
		after = "rules:List<RuleWithOperations>? sideEffects:String? timeoutSeconds:Int?"
	)
	want := map[string]string{
		"MutatingWebhook":     before + "reinvocationPolicy:String? " + after,
		"ValidatingWebhook":   before + after,
		"RuleWithOperations":  "apiGroups:List<String>? apiVersions:List<String>? operations:List<String>? resources:List<String>? scope:String?",
		"ServiceReference":    "name:String namespace:String path:String? port:Int?",
		"WebhookClientConfig": "caBundle:String? service:ServiceReference? url:String?",
	}
	patches := strings.NewReplacer("Config ", "ConfigPatch? ", "Selector?", "SelectorPatch?", "Operations>", "OperationsPatch>",
		"Reference?", "ReferencePatch?", "String ", "String? ")
	for name, fields := range maps.Clone(want) {
		want[name+"Patch"] = patches.Replace(fields)
	}
	for _, webhook := range []string{"MutatingWebhook", "ValidatingWebhook"} {
		want[webhook+"Configuration"] = "apiVersion:String? kind:String? metadata:ObjectMeta? webhooks:List<" + webhook + ">?"
	}

	source := builtinFile(t, "admissionregistration/v1beta1/kotlin/outputs/Outputs.kt")
	for name, fields := range want {
		_, class, found := strings.Cut(source, "\ndata class "+name+"(\n")
		require.True(t, found, name)
		class, _, _ = strings.Cut(class, "\n)")
		var got []string
		for _, match := range regexp.MustCompile(`(?m)^    val (\w+): (\S*[^?\s]|(\S+\?) = null),$`).FindAllStringSubmatch(class, -1) {
			got = append(got, match[1]+":"+cmp.Or(match[3], match[2]))
		}
		assert.Equal(t, fields, strings.Join(got, " "), name)
	}
}

func builtinFile(t *testing.T, name string) string {
	t.Helper()
	pkg, err := schema.Builtin()
	require.NoError(t, err)
	data, err := pkg.Schema()
	require.NoError(t, err)
	var spec pschema.PackageSpec
	require.NoError(t, json.Unmarshal(data, &spec))
	files, err := Generate(pkg, spec)
	require.NoError(t, err)
	return string(files["src/main/kotlin/com/pulumi/k8spolicy/"+name])
}

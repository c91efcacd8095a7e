// Package provider_test drives the provider through the real Pulumi engine against real API servers.
package provider_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	admissionV1 = "admissionregistration.k8s.io/v1"
	validating  = "ValidatingWebhookConfiguration"
	bundle      = "aW5qZWN0ZWQ="
	policyKind  = "ValidatingAdmissionPolicy"
	bindingKind = "ValidatingAdmissionPolicyBinding"
	budgetKind  = "PodDisruptionBudget"
	budgetRules = "[{apiGroups: [policy], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [poddisruptionbudgets]}]"
)

// hook is a webhook that matches no real resource, in flow style. Its extra fields win over the usual ones.
func hook(name string, extra ...string) string {
	fields := map[string]string{
		"name": name + ".example.com", "admissionReviewVersions": "[v1]", "sideEffects": "None",
		"clientConfig": "{url: 'https://127.0.0.1:9/" + name + "'}",
		"rules":        "[{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]",
	}
	for _, field := range extra {
		key, value, _ := strings.Cut(field, ": ")
		fields[key] = value
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		parts = append(parts, key+": "+fields[key])
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// configuration is a ValidatingWebhookConfiguration. The name may be empty, or go on with more of the metadata.
func configuration(name string, hooks ...string) string {
	if name != "" {
		name = "name: " + name
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, webhooks: [%s]}", admissionV1, validating, name, strings.Join(hooks, ", "))
}

// budget is a PodDisruptionBudget. The name may go on with more of the metadata.
func budget(version, name, spec string) string {
	return fmt.Sprintf("{apiVersion: policy/%s, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s}}", version, name, spec)
}

// binding is a ValidatingAdmissionPolicyBinding. The name may go on with more of the metadata.
func binding(name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", admissionV1, bindingKind, name, spec)
}

// policy is a ValidatingAdmissionPolicy for the PodDisruptionBudgets that have the label judged-by with its name.
func policy(name, spec string) string {
	label, _, _ := strings.Cut(name, ",")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s, %s}}", admissionV1, policyKind, name, matchBudgets(label), spec)
}

func matchBudgets(label string) string {
	return "matchConstraints: {objectSelector: {matchLabels: {judged-by: " + label + "}}, resourceRules: " + budgetRules + "}"
}

func inVersion(version, manifest string) string {
	return strings.Replace(manifest, admissionV1+",", "admissionregistration.k8s.io/"+version+",", 1)
}

// declaration is one resource of a program. In its manifest, "secret:X" is a secret and "unknown:X" is unknown in previews.
type declaration struct {
	name, manifest, variant string
	options                 []pulumi.ResourceOption
	// get is an ID to read.
	get string
	// pkg is a generated package, and after names the resources that this one depends on.
	pkg   *schema.Package
	after []string
}

func object(name, manifest string, options ...pulumi.ResourceOption) declaration {
	return declaration{name: name, manifest: manifest, options: options}
}

func patch(name, manifest string, options ...pulumi.ResourceOption) declaration {
	return declaration{name: name, manifest: manifest, variant: "Patch", options: options}
}

func list(name string, items ...string) declaration {
	return object(name, fmt.Sprintf("{apiVersion: %s, kind: %sList, items: [%s]}", admissionV1, validating, strings.Join(items, ", ")))
}

func (d declaration) in(pkg *schema.Package) declaration {
	d.pkg = pkg
	return d
}

func (d declaration) dependingOn(names ...string) declaration {
	d.after = names
	return d
}

func (d declaration) register(ctx *pulumi.Context, options ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
	var properties map[string]any
	if err := yaml.Unmarshal([]byte(d.manifest), &properties); err != nil {
		return nil, err
	}
	token := fmt.Sprintf("k8spolicy:%s:%s%s", properties["apiVersion"], properties["kind"], d.variant)
	token = strings.Replace(token, ":v1:", ":core/v1:", 1)
	var state pulumi.CustomResourceState
	if d.get != "" {
		return &state, ctx.ReadResource(token, d.name, pulumi.ID(d.get), nil, &state)
	}
	if d.pkg != nil {
		registered, err := ctx.RegisterPackage(&pulumirpc.RegisterPackageRequest{
			Name: "k8spolicy", Version: version.Version,
			Parameterization: &pulumirpc.Parameterization{Name: d.pkg.Name, Version: d.pkg.Version, Value: d.pkg.Parameter},
		})
		if err != nil {
			return nil, err
		}
		token = d.pkg.Name + strings.TrimPrefix(token, "k8spolicy")
		return &state, ctx.RegisterPackageResource(token, d.name, toInput(ctx, properties).(pulumi.Map), &state, registered.GetRef(), append(options, d.options...)...)
	}
	return &state, ctx.RegisterResource(token, d.name, toInput(ctx, properties).(pulumi.Map), &state, append(options, d.options...)...)
}

func toInput(ctx *pulumi.Context, v any) pulumi.Input {
	switch v := v.(type) {
	case map[string]any:
		fields := pulumi.Map{}
		for key, field := range v {
			if field != nil {
				fields[key] = toInput(ctx, field)
			}
		}
		return fields
	case []any:
		entries := pulumi.Array{}
		for _, entry := range v {
			entries = append(entries, toInput(ctx, entry))
		}
		return entries
	case string:
		if text, ok := strings.CutPrefix(v, "secret:"); ok {
			return pulumi.ToSecret(text)
		}
		if text, ok := strings.CutPrefix(v, "unknown:"); ok && ctx.DryRun() {
			return pulumi.UnsafeUnknownOutput(nil)
		} else if ok {
			return pulumi.String(text)
		}
	}
	return pulumi.Any(v)
}

// fixture is a stack on a cluster.
type fixture struct {
	*harness.Stack
	t       *testing.T
	cluster *harness.Cluster
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	return setUpOn(t, harness.Shared(t))
}

func setUpOn(t *testing.T, cluster *harness.Cluster) *fixture {
	f := &fixture{harness.NewStack(t, cluster), t, cluster}
	f.Env = append(f.Env, "GOGC=800") // hundreds of short runs, which would spend much of their time collecting
	return f
}

func (f *fixture) declare(declarations ...declaration) *fixture {
	f.Program = func(ctx *pulumi.Context) error {
		registered := map[string]pulumi.Resource{}
		for _, d := range declarations {
			var dependencies []pulumi.Resource
			for _, name := range d.after {
				dependencies = append(dependencies, registered[name])
			}
			var err error
			if registered[d.name], err = d.register(ctx, pulumi.DependsOn(dependencies)); err != nil {
				return err
			}
		}
		return nil
	}
	return f
}

func (f *fixture) useKubeconfig(path string) { f.Env = append(f.Env, "KUBECONFIG="+path) }

func (f *fixture) viaProxy() *harness.Proxy {
	proxy := harness.NewProxy(f.t, f.cluster)
	f.useKubeconfig(proxy.Kubeconfig)
	return proxy
}

func (f *fixture) requireSettled() {
	f.t.Helper()
	f.Preview("--refresh", "--expect-no-changes").OK()
}

// live returns a ValidatingWebhookConfiguration, or nil.
func (f *fixture) live(name string) *unstructured.Unstructured {
	f.t.Helper()
	return f.cluster.Get(f.t, admissionV1, validating, name)
}

func (f *fixture) field(name, path string) any {
	f.t.Helper()
	live := f.live(name)
	require.NotNil(f.t, live, "there is no %s", name)
	return at(live.Object, path)
}

// spec returns the spec of a policy, a binding, or a PodDisruptionBudget in the namespace default.
func (f *fixture) spec(kind, name string) map[string]any {
	f.t.Helper()
	apiVersion := admissionV1
	if kind == budgetKind {
		apiVersion, name = "policy/v1", "default/"+name
	}
	live := f.cluster.Get(f.t, apiVersion, kind, name)
	require.NotNil(f.t, live, "there is no %s", name)
	return live.Object["spec"].(map[string]any)
}

// kubectlPatch sends a merge patch in YAML.
func (f *fixture) kubectlPatch(kind, name, fields string) {
	f.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(fields))
	require.NoError(f.t, err)
	f.cluster.Kubectl(f.t, "", "patch", kind, name, "--type=merge", "--patch", string(body))
}

// unawaited skips the wait for enforcement.
func (f *fixture) unawaited() *fixture {
	f.SetConfig("k8spolicy:enforcementWaitSeconds", 0)
	return f
}

// as runs the stack as a user who has only the given rules of a ClusterRole, and returns that user's kubeconfig.
func (f *fixture) as(user, rules string) string {
	f.apply("admin", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "+user+"}, rules: "+rules+"}")
	f.apply("admin", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: "+user+"}, "+
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "+user+"}, subjects: [{kind: User, name: "+user+"}]}")
	kubeconfig, err := f.cluster.KubeconfigFor(user)
	require.NoError(f.t, err)
	dir := f.t.TempDir()
	harness.Write(f.t, dir, "kubeconfig", string(kubeconfig))
	f.useKubeconfig(filepath.Join(dir, "kubeconfig"))
	return filepath.Join(dir, "kubeconfig")
}

func (f *fixture) apply(manager, manifest string) {
	f.t.Helper()
	f.cluster.Apply(f.t, manager, harness.Object(f.t, manifest))
}

// edit changes one webhook as `kubectl patch` would, which the server records as an update.
func (f *fixture) edit(manager, name, webhook, fields string) {
	f.t.Helper()
	body, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{webhooks: [{name: %s.example.com, %s}]}", webhook, fields))
	require.NoError(f.t, err)
	require.NoError(f.t, f.cluster.Client.Patch(context.Background(), f.live(name), client.RawPatch(types.StrategicMergePatchType, body), client.FieldOwner(manager)))
}

func (f *fixture) remove(name string) {
	f.t.Helper()
	require.NoError(f.t, f.cluster.Client.Delete(context.Background(), f.live(name)))
}

// names returns the configurations whose names begin with prefix.
func (f *fixture) names(prefix string) []string {
	f.t.Helper()
	all := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": admissionV1, "kind": validating + "List"}}
	require.NoError(f.t, f.cluster.Client.List(context.Background(), all))
	var names []string
	for _, item := range all.Items {
		if strings.HasPrefix(item.GetName(), prefix) {
			names = append(names, item.GetName())
		}
	}
	return names
}

func at(v any, path string) any {
	steps, err := resource.ParsePropertyPath(path)
	if err != nil {
		panic(err)
	}
	for _, step := range steps {
		if index, isIndex := step.(int); isIndex {
			entries, _ := v.([]any)
			if v = nil; index < len(entries) {
				v = entries[index]
			}
		} else {
			fields, _ := v.(map[string]any)
			v = fields[step.(string)]
		}
	}
	return v
}

// changes returns a step's detailed diff as "kind path".
func changes(step apitype.StepEventMetadata) []string {
	var lines []string
	for path, change := range step.DetailedDiff {
		lines = append(lines, fmt.Sprint(change.Kind, " ", path))
	}
	slices.Sort(lines)
	return lines
}

func writes(requests []string) []string {
	return slices.DeleteFunc(requests, func(request string) bool {
		return strings.HasPrefix(request, "GET ") || strings.Contains(request, "dryRun=All")
	})
}

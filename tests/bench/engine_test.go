package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const (
	admissionV1   = "admissionregistration.k8s.io/v1"
	typeInPackage = ":" + admissionV1 + ":ValidatingWebhookConfiguration"
)

type provider struct {
	name, pkg, binary string
	config            map[string]any
}

func providers(b *testing.B) []provider {
	all := []provider{{name: "k8spolicy", pkg: "k8spolicy", binary: harness.Binary(b, "pulumi-resource-k8spolicy")}}
	if release, found := peer("K8SPOLICY_PEER_RELEASE"); found {
		all = append(all, provider{name: "release", pkg: "k8spolicy", binary: filepath.Join(release, "pulumi-resource-k8spolicy")})
	}
	if binary, found := peer("K8SPOLICY_PEER_PROVIDER"); found {
		unlimited := map[string]any{"kubeClientSettings": `{"qps": 10000, "burst": 10000}`}
		all = append(all, provider{"official", "kubernetes", binary, nil}, provider{"official, limit raised", "kubernetes", binary, unlimited})
	}
	return all
}

// newStack returns a stack whose only plugin of that package is the provider's.
func (p provider) newStack(b *testing.B, cluster *harness.Cluster) *harness.Stack {
	stack, plugins := harness.NewStack(b, cluster), b.TempDir()
	stack.NoEvents = true
	require.NoError(b, os.Symlink(p.binary, filepath.Join(plugins, "pulumi-resource-"+p.pkg)))
	stack.Env = append(stack.Env, "PATH="+plugins+":"+os.Getenv("PATH"))
	for key, value := range p.config {
		stack.SetConfig(p.pkg+":"+key, value)
	}
	return stack
}

// The official provider deletes in the foreground by default, which never ends without a garbage collector.
func metadata(name string) map[string]any {
	return map[string]any{"name": name, "annotations": map[string]any{"pulumi.com/deletionPropagationPolicy": "background"}}
}

func configuration(name string, timeout int64) map[string]any {
	return map[string]any{
		"apiVersion": admissionV1, "kind": "ValidatingWebhookConfiguration", "metadata": metadata(name),
		"webhooks": []any{map[string]any{
			"name": "a.example.com", "admissionReviewVersions": []any{"v1"}, "sideEffects": "None", "timeoutSeconds": timeout,
			"clientConfig": map[string]any{"url": "https://127.0.0.1:9/"},
			"rules": []any{map[string]any{
				"apiGroups": []any{"none.example.com"}, "apiVersions": []any{"v1"}, "operations": []any{"CREATE"}, "resources": []any{"things"},
			}},
		}},
	}
}

// floors do nothing. The second returns what a server stores, as any provider must: the engine's cost grows with it.
func floors(b *testing.B) []provider {
	binary := filepath.Join(b.TempDir(), "floor")
	harness.Prepare(b, "go", "build", "-o", binary, "./tests/bench/floor")
	stored := &unstructured.Unstructured{Object: configuration("engine-0", 3)}
	require.NoError(b, harness.Shared(b).Client.Create(b.Context(), stored))
	require.NoError(b, harness.Shared(b).Client.Delete(b.Context(), stored.DeepCopy()))
	stored.SetManagedFields(nil)
	outputs, err := stored.MarshalJSON()
	require.NoError(b, err)
	return []provider{{"floor", "floor", binary, nil}, {"floor, whole outputs", "floor", binary, map[string]any{"outputs": string(outputs)}}}
}

func BenchmarkEngine(b *testing.B) {
	const resources = 200
	var contenders []contender
	for _, p := range append(floors(b), providers(b)...) {
		stack := p.newStack(b, harness.Shared(b))
		stack.Program = func(ctx *pulumi.Context) error {
			for i := range resources {
				name := fmt.Sprint("engine-", i)
				if err := ctx.RegisterResource(p.pkg+typeInPackage, name, pulumi.ToMap(configuration(name, 3)), &pulumi.CustomResourceState{}); err != nil {
					return err
				}
			}
			return nil
		}
		contenders = append(contenders, contender{p.name, func(record recorder) {
			for _, verb := range []string{"preview", "up", "refresh", "destroy"} {
				record(fmt.Sprintf("%s of %d webhook configurations, s", verb, resources), seconds(func() { stack.Start(verb).Wait().OK() }))
			}
		}})
	}
	compare(contenders...)
}

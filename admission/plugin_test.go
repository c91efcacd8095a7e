package admission_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	server "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	"k8s.io/apiserver/pkg/features"
	quota "k8s.io/apiserver/pkg/quota/v1"
	quotas "k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/component-base/featuregate"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

// greedy wants everything, and does in each phase what a test tells it to.
type greedy struct {
	*server.Handler
	admit, validate func(context.Context, server.Attributes) error
	initErr         error

	authorizer authorizer.Authorizer
	drained    <-chan struct{}
	dynamic    dynamic.Interface
	client     kubernetes.Interface
	configMaps listers.ConfigMapLister
	mutation   bool
	quota      quota.Configuration
	mapper     meta.RESTMapper
	schemas    resolver.SchemaResolver
}

func (g *greedy) SetAuthorizer(a authorizer.Authorizer)           { g.authorizer = a }
func (g *greedy) SetDrainedNotification(c <-chan struct{})        { g.drained = c }
func (g *greedy) SetDynamicClient(c dynamic.Interface)            { g.dynamic = c }
func (g *greedy) SetExternalKubeClientSet(c kubernetes.Interface) { g.client = c }
func (g *greedy) SetQuotaConfiguration(c quota.Configuration)     { g.quota = c }
func (g *greedy) SetRESTMapper(m meta.RESTMapper)                 { g.mapper = m }
func (g *greedy) SetSchemaResolver(r resolver.SchemaResolver)     { g.schemas = r }
func (g *greedy) ValidateInitialization() error                   { return g.initErr }

func (g *greedy) SetExternalKubeInformerFactory(f informers.SharedInformerFactory) {
	g.configMaps = f.Core().V1().ConfigMaps().Lister()
}

func (g *greedy) InspectFeatureGates(gates featuregate.FeatureGate) {
	g.mutation = gates.Enabled(features.MutatingAdmissionPolicy)
}

func (g *greedy) Admit(ctx context.Context, a server.Attributes, _ server.ObjectInterfaces) error {
	return g.admit(ctx, a)
}

func (g *greedy) Validate(ctx context.Context, a server.Attributes, _ server.ObjectInterfaces) error {
	return g.validate(ctx, a)
}

func newGreedy() (*greedy, admission.Config) {
	nothing := func(context.Context, server.Attributes) error { return nil }
	g := &greedy{Handler: server.NewHandler(server.Create), admit: nothing, validate: nothing}
	return g, admission.Config{Plugins: []admission.Plugin{{Name: "Greedy", Plugin: g}}}
}

func TestAPluginGetsAllThatItWants(t *testing.T) {
	g, config := newGreedy()
	config.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	config.Quota = quotas.NewConfiguration(nil, map[schema.GroupResource]struct{}{{Resource: "events"}: {}})
	engine := start(t, config, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}",
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Mouse, plural: mice},
    versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {tails: {type: integer, default: 1}}}}}]}}`,
		"{apiVersion: example.com/v1, kind: Mouse, metadata: {name: grey}}")

	mapping, err := g.mapper.RESTMapping(schema.GroupKind{Group: "example.com", Kind: "Mouse"})
	require.NoError(t, err)
	mice, err := g.dynamic.Resource(mapping.Resource).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Equal(t, int64(1), mice.Items[0].Object["tails"])
	mouse, err := g.schemas.ResolveSchema(mapping.GroupVersionKind)
	require.NoError(t, err)
	assert.Contains(t, mouse.Properties, "tails")
	assert.Contains(t, mouse.Properties["metadata"].Properties, "labels")

	fetched, err := g.client.CoreV1().ConfigMaps("default").Get(t.Context(), "settings", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "b", fetched.Data["a"])
	listed, err := g.configMaps.ConfigMaps("default").Get("settings")
	require.NoError(t, err)
	assert.Equal(t, "b", listed.Data["a"])

	assert.Equal(t, config.Authorizer, g.authorizer)
	assert.Equal(t, config.Quota, g.quota)
	assert.True(t, g.mutation)

	drained := func() bool {
		select {
		case <-g.drained:
			return true
		default:
			return false
		}
	}
	assert.False(t, drained())
	engine.Close()
	assert.True(t, drained())
}

func TestAPluginThatCannotStartIsNamed(t *testing.T) {
	g, config := newGreedy()
	g.initErr = errors.New("missing licence")
	_, err := admission.New(config)
	assert.EqualError(t, err, `failed to initialize admission plugin "Greedy": missing licence`)

	_, config = newGreedy()
	config.Plugins[0].Name = "ValidatingAdmissionPolicy"
	_, err = admission.New(config)
	assert.ErrorContains(t, err, "a name that no other has")
}

func TestPoliciesSeeAPluginsChangeAndGoOnAfterItsDenial(t *testing.T) {
	g, config := newGreedy()
	g.admit = func(ctx context.Context, a server.Attributes) error {
		a.GetObject().(*core.Pod).Labels["seen"] = "yes"
		warning.AddWarning(ctx, "", "labelled")
		return nil
	}
	g.validate = func(context.Context, server.Attributes) error { return errors.New("never") }
	result := create(t, start(t, config, check("!has(object.metadata.labels.seen)")), pod)
	assert.Equal(t, []admission.PatchOperation{{Op: "add", Path: "/metadata/labels/seen", Value: "yes"}}, result.Patch)
	assert.Equal(t, []string{"labelled", "never",
		"ValidatingAdmissionPolicy 'check' with binding 'check' denied request: failed expression: !has(object.metadata.labels.seen)"}, messages(result))
}

func TestAPluginsAnswerOnSomethingUnknownIsUnknown(t *testing.T) {
	g, config := newGreedy()
	engine := start(t, config)
	assert.Equal(t, unknown, create(t, engine, partlyKnownPod).Verdict)

	g.validate = func(_ context.Context, a server.Attributes) error {
		return errors.New("not " + a.GetUserInfo().GetName())
	}
	assert.Equal(t, unknown, create(t, engine, pod).Verdict)

	g.validate = func(ctx context.Context, _ server.Attributes) error {
		_, reason, _ := g.authorizer.Authorize(ctx, authorizer.AttributesRecord{})
		return errors.New(reason)
	}
	assert.Equal(t, unknown, create(t, engine, pod).Verdict)
}

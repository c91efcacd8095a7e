// Package controller is a user of generated API types. It is compiled beside them, in a module of its own.
package controller

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	admissionv1 "example.com/controller/builtin/goapi/admissionregistration/v1"
	admissionv1beta1 "example.com/controller/builtin/goapi/admissionregistration/v1beta1"
	ocmv1 "example.com/controller/builtin/goapi/ocm/v1"
	ocmv1beta1 "example.com/controller/builtin/goapi/ocm/v1beta1"
	policyv1 "example.com/controller/builtin/goapi/policy/v1"
	traps "example.com/controller/crds/goapi/internalexample/type2"
	oddv1 "example.com/controller/crds/goapi/odd/v1"
	toysv1 "example.com/controller/crds/goapi/toys/v1"
	toysv1beta1 "example.com/controller/crds/goapi/toys/v1beta1"
	fleetv1 "example.com/controller/gotypes/goapi/fleet/v1"
	appsv1 "example.com/controller/live/goapi/apps/v1"
)

func newScheme(t *testing.T) *runtime.Scheme {
	builder := runtime.NewSchemeBuilder(admissionv1.AddToScheme, admissionv1beta1.AddToScheme, ocmv1.AddToScheme,
		ocmv1beta1.AddToScheme, policyv1.AddToScheme, traps.AddToScheme, oddv1.AddToScheme, toysv1.AddToScheme,
		toysv1beta1.AddToScheme, fleetv1.AddToScheme, appsv1.AddToScheme)
	scheme := runtime.NewScheme()
	require.NoError(t, builder.AddToScheme(scheme))
	return scheme
}

func newClient(t *testing.T) client.Client {
	require.NotEmpty(t, os.Getenv("KUBECONFIG"))
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	require.NoError(t, err)
	// For Kubernetes' own groups the client would choose protobuf.
	config.ContentType = runtime.ContentTypeJSON
	c, err := client.New(config, client.Options{Scheme: newScheme(t)})
	require.NoError(t, err)
	return c
}

func TestClient(t *testing.T) {
	c, ctx := newClient(t), t.Context()
	automation := &ocmv1beta1.PolicyAutomation{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "page"},
		Spec: ocmv1beta1.PolicyAutomationSpec{
			Mode: ocmv1beta1.EveryEvent, PolicyRef: "audit",
			Automation: ocmv1beta1.AutomationDef{
				Name: "page", TowerSecret: "tower", JobTTL: new(0),
				PolicyViolationsLimit: new(uint16(ocmv1beta1.DefaultPolicyViolationsLimit)),
				ExtraVars:             &runtime.RawExtension{Raw: []byte(`{"a":[1,{"b":null}]}`)},
			},
		},
	}
	want := automation.DeepCopy().Spec
	want.EventHook = "noncompliant"
	require.NoError(t, c.Create(ctx, automation))

	automation.Status.ClustersWithEvent = map[string]ocmv1beta1.ClusterEvent{"east": {EventTime: "now"}}
	require.NoError(t, c.Status().Update(ctx, automation))

	var list ocmv1beta1.PolicyAutomationList
	require.NoError(t, c.List(ctx, &list))
	require.Len(t, list.Items, 1)
	assert.Equal(t, want, list.Items[0].Spec)
	assert.Equal(t, "now", list.Items[0].Status.ClustersWithEvent["east"].EventTime)

	automation.Spec.Mode = "often"
	assert.True(t, apierrors.IsInvalid(c.Update(ctx, automation)))

	require.NoError(t, c.Delete(ctx, automation))
	assert.True(t, apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(automation), automation)))
}

func TestPayloadsAndConstants(t *testing.T) {
	data, err := yaml.Marshal(fleetv1.Logbook{Entries: map[string][]string{"monday": {"calm"}}})
	require.NoError(t, err)
	assert.YAMLEq(t, "entries: {monday: [calm]}", string(data))
	assert.Equal(t, []any{12, 0.5, fleetv1.Flag("Red")}, []any{fleetv1.DefaultCrew, fleetv1.Ratio, fleetv1.FlagRed})
}

// TestObjectsSurviveAnUpdate reads each object into its generated type and writes it back, as a controller does.
func TestObjectsSurviveAnUpdate(t *testing.T) {
	c, ctx := newClient(t), t.Context()
	data, err := os.ReadFile("objects.yaml")
	require.NoError(t, err)
	var objects []*unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal(data, &objects))
	require.NotEmpty(t, objects)
	for _, before := range objects {
		key, after := client.ObjectKeyFromObject(before), before.DeepCopy()
		require.NoError(t, c.Create(ctx, before, client.FieldValidation("Strict")))

		empty, err := c.Scheme().New(before.GroupVersionKind())
		require.NoError(t, err)
		typed := empty.(client.Object)
		require.NoError(t, c.Get(ctx, key, typed))
		typed.SetLabels(map[string]string{"seen": "yes"})
		require.NoError(t, c.Update(ctx, typed.DeepCopyObject().(client.Object), client.FieldValidation("Strict")))

		require.NoError(t, c.Get(ctx, key, after))
		assert.Equal(t, typed.GetLabels(), after.GetLabels())
		delete(before.Object, "metadata")
		delete(after.Object, "metadata")
		assert.Equal(t, before.Object, after.Object)
	}
}

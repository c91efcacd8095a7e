package apiversions_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
)

type object = map[string]any

func randomWebhooks(random *rand.Rand, version string) object {
	choices := object{
		"failurePolicy": []any{"Fail", "Ignore"}, "matchPolicy": []any{"Exact", "Equivalent"}, "timeoutSeconds": []any{int64(10), int64(30)},
		"objectSelector": []any{object{}, object{"matchLabels": object{"a": "b"}}}, "rules": []any{[]any{object{}}, []any{object{"scope": "*"}}},
	}
	webhook := object{"name": "a", "sideEffects": "None"}
	for _, key := range []string{"failurePolicy", "matchPolicy", "timeoutSeconds", "objectSelector", "rules"} {
		if pick := random.IntN(3); pick < 2 {
			webhook[key] = choices[key].([]any)[pick]
		}
	}
	return object{"apiVersion": apiversions.AdmissionGroup + "/" + version, "kind": "MutatingWebhookConfiguration", "webhooks": []any{webhook}}
}

func defaulted(obj object) object {
	obj = runtime.DeepCopyJSON(obj)
	apiversions.Default(obj)
	return obj
}

// convert takes the provider's steps for a whole object.
func convert(obj object, apiVersion string) (object, error) {
	obj = runtime.DeepCopyJSON(obj)
	apiversions.PinVersionDefaults(obj)
	apiversions.Relabel(obj, apiVersion)
	return obj, apiversions.CheckRelabelled(obj)
}

func TestConversionAndStrippingKeepTheMeaning(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		beta := randomWebhooks(random, "v1beta1")
		converted, err := convert(beta, apiversions.AdmissionGroup+"/v1")
		require.NoError(t, err)
		require.Equal(t, defaulted(beta)["webhooks"], defaulted(converted)["webhooks"])

		stripped := defaulted(converted)
		apiversions.StripDefaults(stripped)
		require.Equal(t, defaulted(converted), defaulted(stripped))
	}
}

func TestPodDisruptionBudgetSelectorsSurviveARoundTrip(t *testing.T) {
	for _, versions := range [][2]string{{"policy/v1beta1", "policy/v1"}, {"policy/v1", "policy/v1beta1"}} {
		for name, spec := range map[string]object{"absent": {}, "empty": {"selector": object{}}, "labels": {"selector": object{"matchLabels": object{"a": "b"}}}} {
			pdb := object{"apiVersion": versions[0], "kind": "PodDisruptionBudget", "spec": spec}
			there, err := convert(pdb, versions[1])
			require.NoError(t, err)
			require.Equal(t, name != "empty", assert.ObjectsAreEqual(spec, there["spec"]), "only an empty selector is rewritten")
			back, err := convert(there, versions[0])
			require.NoError(t, err)
			require.Equal(t, pdb, back)
		}
	}
}

func TestWhatCannotBeConvertedToV1(t *testing.T) {
	beta := object{"apiVersion": apiversions.AdmissionGroup + "/v1beta1", "webhooks": []any{object{"name": "a"}, object{"name": "a", "sideEffects": "None"}}}
	_, err := convert(beta, apiversions.AdmissionGroup+"/v1")
	require.ErrorContains(t, err, "webhooks[0].sideEffects")
	require.ErrorContains(t, err, "webhooks[1].name")
}

package server_test

import (
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/server"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape/shapetest"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const policyToken = "admissionregistration.k8s.io/v1:ValidatingAdmissionPolicy"

func urn(token, name string) string { return "urn:pulumi:dev::test::k8spolicy:" + token + "::" + name }

// rendering returns a provider that needs no cluster.
func rendering(t *testing.T) *server.Server {
	s := server.New(nil)
	_, err := s.Configure(t.Context(), &pulumirpc.ConfigureRequest{Args: value.Encode(value.Object{"renderYamlToDirectory": t.TempDir()})})
	require.NoError(t, err)
	return s
}

func check(t *testing.T, s *server.Server, urn string, inputs value.Object) (checked value.Object, failures string) {
	response, err := s.Check(t.Context(), &pulumirpc.CheckRequest{Urn: urn, News: value.Encode(inputs)})
	require.NoError(t, err)
	for _, failure := range response.GetFailures() {
		failures += failure.GetReason() + "\n"
	}
	return value.Decode(response.GetInputs()), failures
}

func TestCheckCompletesAnObject(t *testing.T) {
	checked, failures := check(t, rendering(t), urn(shapetest.PDB, "web"), shapetest.Object(t, "{metadata: {uid: copied}, spec: {maxUnavailable: 1, selector: {matchLabels: {a: b}}}, status: {}}"))
	require.Empty(t, failures)
	require.Equal(t, []string{"apiVersion", "kind", "metadata", "spec"}, value.Keys(checked))
	require.Equal(t, []string{"annotations", "name", "namespace"}, value.Keys(checked["metadata"].(value.Object)))
	require.Regexp(t, `^default/web-[0-9a-f]{8}$`, value.ID(checked))
}

func TestCheckRefusesWhatNoUpdateCouldObey(t *testing.T) {
	for _, c := range []struct{ variant, inputs, want string }{
		{"", "kind: Pod", "kind: is Pod"},
		{"", "metadata: {annotations: {k8spolicy.io/ignore: spec.minAvailble}}", `there is no field "minAvailble"`},
		{"Patch", "spec: {minAvailable: 1}", "a Patch needs the name"},
		{"List", "items: [{metadata: {name: a}}, {metadata: {name: a}}]", "items[1].metadata.name: default/a is in the List twice"},
	} {
		_, failures := check(t, rendering(t), urn(shapetest.PDB+c.variant, "web"), shapetest.Object(t, c.inputs))
		require.Contains(t, failures, c.want)
	}
}

func TestTwoPatchesOfOneObjectCannotChooseOneManager(t *testing.T) {
	s := rendering(t)
	patch := func(logicalName, target string) string {
		_, failures := check(t, s, urn(shapetest.PDB+"Patch", logicalName), shapetest.Object(t, "metadata: {name: "+target+", annotations: {pulumi.com/patchFieldManager: ops}}"))
		return failures
	}
	require.Empty(t, patch("first", "web"))
	require.Empty(t, patch("elsewhere", "db"))
	require.Contains(t, patch("second", "web"), "each would erase the other's fields")
}

func TestAFindingQuotesNoPartOfASecret(t *testing.T) {
	policy := shapetest.Object(t, "spec: {matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}}")
	policy["spec"].(value.Object)["validations"] = []any{value.Object{"expression": value.Secret{Value: "true &&\nhunter == 1"}}}
	_, failures := check(t, rendering(t), urn(policyToken, "p"), policy)
	require.Contains(t, failures, "spec.validations[0].expression")
	require.NotContains(t, failures, "hunter")
}

func TestDiffReplacesOnlyForAnotherIDAndStopsAtASecret(t *testing.T) {
	s := rendering(t)
	diff := func(old, next value.Object) *pulumirpc.DiffResponse {
		response, err := s.Diff(t.Context(), &pulumirpc.DiffRequest{
			Urn: urn(shapetest.PDB, "web"), Id: value.ID(old), OldInputs: value.Encode(old), Olds: value.Encode(old), News: value.Encode(next),
		})
		require.NoError(t, err)
		return response
	}
	pdb := func(name string, labels any) value.Object {
		return value.Object{"metadata": value.Object{"namespace": "shop", "name": name, "labels": labels}}
	}
	labels := value.Object{"team": "shop"}
	require.Equal(t, []string{"metadata"}, diff(pdb("a", labels), pdb("b", labels)).GetReplaces())

	response := diff(pdb("a", labels), pdb("a", value.Secret{Value: value.Object{"hidden-key": "x"}}))
	require.Empty(t, response.GetReplaces())
	require.Contains(t, response.GetDetailedDiff(), "metadata.labels")
	require.NotContains(t, response.String(), "hidden-key")
}

package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape/shapetest"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const (
	first  = "k8spolicy-111111111111-aaaaaa"
	second = "k8spolicy-222222222222-bbbbbb"
)

var anyTarget = target{Resource: &cluster.Resource{}}

func operationOn(t *testing.T, token string) *Operation {
	return &Operation{Node: shapetest.Builtin(t, token), Run: &Run{}, Warn: t.Logf}
}

// managedBy returns an object whose managers have each applied some fields, given as pairs of a name and a spec in YAML.
func managedBy(t *testing.T, op *Operation, pairs ...string) value.Object {
	live, managed := value.Object{}, []any{}
	for i := 0; i < len(pairs); i += 2 {
		tree := value.Object{}
		for _, leaf := range fields.Leaves(op.Node.WithoutAtomicSets(), shapetest.Object(t, "spec: {"+pairs[i+1]+"}")) {
			fields.Set(op.Node.WithoutAtomicSets(), live, leaf.Path, leaf.Value)
			at := tree
			for _, step := range fields.Marshal(leaf.Path) {
				if at[step] == nil {
					at[step] = value.Object{}
				}
				at = at[step].(value.Object)
			}
		}
		managed = append(managed, value.Object{"manager": pairs[i], "operation": "Apply", "fieldsV1": tree})
	}
	live["metadata"] = value.Object{"name": "a", "managedFields": managed}
	return live
}

func TestTheLastWholeObjectResourceToWriteIsTheSuccessor(t *testing.T) {
	op := operationOn(t, shapetest.PDB)
	for other, succeeds := range map[string]bool{
		second + lastWriterRole: true, second + patchRole: false, second + formerRole: false, second: false, "cainjector": false, first + lastWriterRole: false,
	} {
		live := managedBy(t, op, first, "minAvailable: 1", other, "minAvailable: 1")
		require.Equal(t, succeeds, (&State{Record: Record{Manager: first}}).successorOn(live) != "", other)
	}
}

func TestIncompatibleFieldsConflictUnlessForced(t *testing.T) {
	for _, c := range []struct{ token, theirs, ours, shown, after string }{
		{shapetest.Binding, "validationActions: [Warn]", "validationActions: [Deny]", `the program has ["Deny"], and "kubectl" set ["Warn"]`, "validationActions: [Deny]"},
		{shapetest.PDB, "minAvailable: 2", "maxUnavailable: 1", `"kubectl" set minAvailable in its place, to 2`, "maxUnavailable: 1"},
	} {
		op := operationOn(t, c.token)
		change, err := op.newChange(anyTarget, managedBy(t, op, "kubectl", c.theirs), shapetest.Object(t, "spec: {"+c.ours+"}"), first, false)
		require.NoError(t, err)
		nobodyYields := func(fields.Manager, fields.Path) bool { return false }
		require.ErrorContains(t, change.displaceIncompatible(nobodyYields), c.shown)
		require.False(t, change.owners.Edited())

		change.force = true
		require.NoError(t, change.displaceIncompatible(nobodyYields))
		require.Equal(t, shapetest.Object(t, "{"+c.after+"}"), change.predicted()["spec"])
	}
}

func TestAConflictShowsNeitherValueOfASecretField(t *testing.T) {
	op := operationOn(t, shapetest.PDB)
	op.NoteSecrets(value.Object{"metadata": value.Object{"name": "a"}, "spec": value.Object{"maxUnavailable": value.Secret{Value: "17%"}}})
	change, err := op.newChange(anyTarget, managedBy(t, op, "kubectl", "minAvailable: 23%"), shapetest.Object(t, "spec: {maxUnavailable: 17%}"), first, false)
	require.NoError(t, err)
	err = change.displaceIncompatible(func(fields.Manager, fields.Path) bool { return false })
	require.ErrorContains(t, err, "the program has [secret]")
	require.NotContains(t, err.Error(), "%")
}

func TestARefreshShowsWhatWeOwnAndWouldNotSend(t *testing.T) {
	op := operationOn(t, shapetest.PDB)
	inputs := shapetest.Object(t, "{metadata: {name: a}, spec: {minAvailable: 1}}")
	live := managedBy(t, op, first, "minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow", "operator", "selector: {matchLabels: {a: b}}")
	refresh, err := op.newRefresh(anyTarget, &State{Inputs: inputs, Live: inputs, Record: Record{Manager: first}}, inputs, live)
	require.NoError(t, err)
	require.Equal(t, shapetest.Object(t, "{minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}"), refresh.state().Inputs["spec"])
}

func TestAPatchRecordLeavesOutSecretAndLargeValues(t *testing.T) {
	small := Earlier{Path: []string{"f:small"}, Value: "1"}
	notes := []Earlier{{Path: []string{"f:large"}, Value: fmt.Sprintf("%q", strings.Repeat("x", patchRecordLimit))}, {Path: []string{"f:token"}, Value: `"swordfish"`, Secret: true}, small}
	text := patchRecord{Manager: first}.encode(notes, nil)
	require.NotContains(t, text, "swordfish")

	record, err := patchRecordOf(annotated(patchRecordKey(first), text), first+patchRole)
	require.NoError(t, err)
	require.Equal(t, []Earlier{small}, record.Earlier)
	require.Equal(t, [][]string{{"f:token"}}, record.Secret)
	require.Empty(t, patchRecord{Manager: first}.encode(notes, annotated("full", strings.Repeat("x", 250<<10))))
}

func annotated(name, text string) value.Object {
	return value.Object{"metadata": value.Object{"annotations": value.Object{name: text}}}
}

func TestNewerAndDamagedRecordsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 2}`: "upgrade the k8spolicy plugin",
		`{"format": 1, "manager": "` + second + `"}`:                              "not as a Patch wrote it",
		`{"format": 1, "manager": "` + first + `", "earlier": [{"path": ["?"]}]}`: "not as a Patch wrote it",
	} {
		_, err := patchRecords(annotated(patchRecordKey(first), text))
		require.ErrorContains(t, err, want)
	}
	_, _, err := TakeRecord(value.Object{RecordKey: `{"format": 3}`})
	require.ErrorContains(t, err, "upgrade the k8spolicy plugin")
}

func TestAnIgnoredPathKeepsItsOldValueByName(t *testing.T) {
	op := operationOn(t, shapetest.Validating)
	const metadata = "metadata: {name: a, annotations: {k8spolicy.io/ignore: 'webhooks[*].failurePolicy'}}"
	old := shapetest.Object(t, "{"+metadata+", webhooks: [{name: old, failurePolicy: Ignore}]}")
	next := shapetest.Object(t, "{"+metadata+", webhooks: [{name: new, failurePolicy: Fail}, {name: old, failurePolicy: Fail}]}")
	require.Equal(t, shapetest.Object(t, "webhooks: [{name: new, failurePolicy: Fail}, {name: old, failurePolicy: Ignore}]")["webhooks"], op.WithIgnoredFrom(old, next)["webhooks"])

	byPosition := annotatedIgnores(old)
	require.ErrorContains(t, CheckIgnoredPositions(op.Node, byPosition, old, next), "webhooks[0] is now another entry")
	require.NoError(t, CheckIgnoredPositions(op.Node, byPosition, next, next))
}

package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const web = "selector: {matchLabels: {app: web}}"

func budget(name, spec string) string {
	return fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: a}, spec: {%s}}", name, spec)
}

func deployment(fields string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: a},
		spec: {template: {metadata: {labels: {app: web, tier: front}}}, ` + fields + "}}"
}

var database = strings.NewReplacer("web", "db", "Deployment", "StatefulSet").Replace(deployment("replicas: 2"))

func beta(text string) string { return strings.Replace(text, "policy/v1", "policy/v1beta1", 1) }

func TestBlocksDrain(t *testing.T) {
	const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: a},
		spec: {minReplicas: 2, scaleTargetRef: {kind: Deployment, name: web}}}`
	for _, c := range []struct {
		manifests []string
		blocks    bool
	}{
		{[]string{budget("b", "maxUnavailable: 0, "+web)}, true},
		{[]string{budget("b", "maxUnavailable: 0%, selector: {}")}, true},
		{[]string{beta(budget("b", "maxUnavailable: 0, selector: {}"))}, false},
		{[]string{budget("b", "maxUnavailable: 1%, "+web), deployment("")}, false},
		{[]string{budget("b", "minAvailable: 100%, "+web), deployment("")}, true},
		{[]string{budget("b", "minAvailable: 100, "+web)}, false},
		{[]string{budget("b", "minAvailable: 1, "+web), deployment("")}, true},
		{[]string{budget("b", "minAvailable: 1, "+web), deployment("replicas: 0")}, false},
		{[]string{budget("b", "minAvailable: 1, "+web), deployment(""), autoscaler}, false},
		{[]string{budget("b", "minAvailable: 66%, "+web), deployment("replicas: 3")}, false},
		{[]string{budget("b", "minAvailable: 67%, "+web), deployment("replicas: 3")}, true},
		{[]string{budget("b", "minAvailable: 1, selector: {matchLabels: {app: db}}"), deployment(""), database}, false},
	} {
		var want []string
		if c.blocks {
			want = []string{"pdb-blocks-drain b"}
		}
		assert.Equal(t, want, together(t, c.manifests...), c.manifests)
	}
}

func TestOverlap(t *testing.T) {
	const front, notDB = "selector: {matchLabels: {tier: front}}", "selector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}"
	both := []string{"pdb-overlap one", "pdb-overlap two"}
	one := budget("one", web)
	assert.Equal(t, both, together(t, one, budget("two", web)))
	assert.Equal(t, both, together(t, one, budget("two", "selector: {}")))
	assert.Equal(t, both, together(t, budget("one", notDB), budget("two", web)))
	assert.Equal(t, both, together(t, budget("one", notDB), budget("two", notDB)))
	assert.Equal(t, both, together(t, one, budget("two", front), deployment("")))
	assert.Empty(t, together(t, one, budget("two", front)))
	assert.Empty(t, together(t, one, one))
	assert.Empty(t, together(t, one, beta(budget("two", "selector: {}"))))
	assert.Empty(t, together(t, one, strings.Replace(budget("two", web), "namespace: a", "namespace: b", 1)))
}

func TestOtherControllersRaiseNoFalseAlarm(t *testing.T) {
	const (
		keda     = "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web, namespace: a}, spec: {scaleTargetRef: {name: web}, minReplicaCount: 3}}"
		rollout  = "{apiVersion: example.com/v1, kind: Rollout, metadata: {name: web, namespace: a}, spec: {template: {metadata: {labels: {app: web}}}}}"
		operator = "{apiVersion: example.com/v1, kind: Database, metadata: {name: db, namespace: a}, spec: {instances: 3}}"
		operated = `{apiVersion: v1, kind: Pod, metadata: {name: db-1, namespace: a, labels: {app: web},
			ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, uid: a, controller: true}]}}`
	)
	one, onDatabase := budget("b", "minAvailable: 1, "+web), budget("b", "maxUnavailable: 1, selector: {matchLabels: {app: db}}")
	assert.Equal(t, []string{"pdb-blocks-drain b"}, together(t, one, deployment("")))
	for _, other := range []string{keda, rollout, operated} {
		assert.Empty(t, together(t, one, deployment(""), other), other)
	}
	assert.Empty(t, together(t, budget("b", "maxUnavailable: 1, "+web), operated))
	assert.Equal(t, []string{"pdb-selects-nothing b"}, together(t, onDatabase, deployment("")))
	assert.Empty(t, together(t, onDatabase, deployment(""), operator))
	assert.Empty(t, together(t, onDatabase), "no workload of the namespace is known")
}

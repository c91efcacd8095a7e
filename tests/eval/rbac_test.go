package eval

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorization "k8s.io/api/authorization/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// Each seed's roles go into a real server, whose controller aggregates them, and into the engine's authorizer.
func TestGeneratedRolesAgreeWithAServer(t *testing.T) {
	serverVersion(t)
	s := newServer(t)
	s.RunControllers(t, "clusterrole-aggregation")
	s.create(t, parseOne(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"))
	review := func(ctx context.Context, spec authorization.SubjectAccessReviewSpec) (authorization.SubjectAccessReviewStatus, error) {
		question := &authorization.SubjectAccessReview{Spec: spec}
		err := s.Client.Create(ctx, question)
		return question.Status, err
	}
	seen := map[authorizer.Decision]int{}
	for seed := 1; seed <= seeds(); seed++ {
		g := newGenerator(seed)
		text := g.roles(seed)
		roles, questions := harness.Parse(t, text), g.questions(100)
		stored := s.create(t, roles...)
		want := decisions(t, admission.Permissions{Objects: roles}, questions)
		// Aggregation takes a moment to settle.
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			for i, decision := range decisions(t, admission.Permissions{Review: review}, questions) {
				assert.Equal(c, want[i], decision, "%+v as %s", questions[i], questions[i].User.GetName())
			}
		}, waitTimeout, tick, "seed %d\n%s", seed, text)
		for _, decision := range want {
			seen[decision]++
		}
		s.remove(t, stored...)
	}
	t.Logf("%d allowed, %d not", seen[authorizer.DecisionAllow], seen[authorizer.DecisionNoOpinion])
	assert.Greater(t, min(seen[authorizer.DecisionAllow], seen[authorizer.DecisionNoOpinion]), 10*seeds())
}

func decisions(t *testing.T, permissions admission.Permissions, questions []authorizer.AttributesRecord) (all []authorizer.Decision) {
	judge, err := admission.NewAuthorizer(permissions)
	require.NoError(t, err)
	for _, question := range questions {
		decision, _, err := judge.Authorize(t.Context(), question)
		require.NoError(t, err)
		all = append(all, decision)
	}
	return all
}

// roles has ClusterRoles that are aggregated into the default ones, directly or through one of its own.
func (g generator) roles(seed int) (text string) {
	add := func(kind, metadata, body string) {
		text += fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, %s}\n---\n", kind, metadata, body)
	}
	rules := func() string {
		return "rules: [" + g.some(2, func(int) string {
			return fmt.Sprintf("{%sapiGroups: [%s], resources: [%s], verbs: [%s]}", g.maybe(4, "resourceNames: [web]"), g.pick("''", "example.com", "'*'"),
				g.pick("hosts", "pods, secrets", "pods/exec", "'*/scale'", "'*'"), g.pick("use", "get, create", "'*'"))
		}) + "]"
	}
	const toDefault = "rbac.authorization.k8s.io/aggregate-to-"
	names := []string{"view", "edit", "admin", "team", "absent"}
	for i := range 3 {
		names = append(names, fmt.Sprint("part-", i))
		add("ClusterRole", fmt.Sprintf("part-%d, labels: {%s: 'true'}", i, g.pick(toDefault+"view", toDefault+"admin", fmt.Sprint("team-", seed))), rules())
	}
	add("ClusterRole", fmt.Sprintf("team, labels: {%s}", g.maybe(2, toDefault+"edit: 'true'")),
		fmt.Sprintf("aggregationRule: {clusterRoleSelectors: [{matchLabels: {team-%d: 'true'}}]}", seed))
	add("Role", "local, namespace: shop", rules())
	subjects := func() string {
		return "subjects: [" + g.pick("{kind: User, name: alice}", "{kind: Group, name: dev}", "{kind: ServiceAccount, name: robot, namespace: shop}",
			"{kind: Group, name: 'system:serviceaccounts:shop'}") + "]"
	}
	add("RoleBinding", "local, namespace: shop", "roleRef: {kind: Role, name: local}, "+subjects())
	for i := range 4 {
		add(g.pick("RoleBinding", "ClusterRoleBinding"), fmt.Sprintf("generated-%d, namespace: shop", i), "roleRef: {kind: ClusterRole, name: "+g.pick(names...)+"}, "+subjects())
	}
	return text
}

func (g generator) questions(count int) (all []authorizer.AttributesRecord) {
	for range count {
		name := g.pick("alice", "alice", "bob", "system:serviceaccount:shop:robot", "system:serviceaccount:kube-system:job-controller")
		question := authorizer.AttributesRecord{
			User: admission.NewUser(name, map[string][]string{"bob": {g.pick("dev", "dev", "system:masters")}}[name], nil),
			Verb: g.pick("get", "get", "create", "use"),
		}
		if g.IntN(10) == 0 {
			question.Path = g.pick("/healthz", "/apis/apps", "/metrics")
		} else {
			resources := [][3]string{{"", "pods"}, {"", "secrets"}, {"", "pods", "exec"}, {"apps", "deployments", "scale"}, {"example.com", "hosts"}, {"rbac.authorization.k8s.io", "roles"}}
			resource := resources[g.IntN(len(resources))]
			question.ResourceRequest, question.APIGroup, question.Resource, question.Subresource = true, resource[0], resource[1], resource[2]
			question.Namespace, question.Name = g.pick("shop", "shop", "lab", ""), g.pick("web", "db", "")
		}
		all = append(all, question)
	}
	return all
}

package admission_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorization "k8s.io/api/authorization/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

// Alice may view, and a role that grants the use of hosts is aggregated into that default role.
const hostUsers = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{apiGroups: [example.com], resources: [hosts], verbs: [use]}],
  metadata: {name: hosts, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: hosts}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: alice}]}`

// usingHosts returns a function that judges a user's pod, which needs a permission.
func usingHosts(t *testing.T, permissions admission.Permissions) func(user string) admission.Result {
	authorizer, err := admission.NewAuthorizer(permissions)
	require.NoError(t, err)
	engine := start(t, admission.Config{Authorizer: authorizer}, check("authorizer.group('example.com').resource('hosts').check('use').allowed()"))
	return func(user string) admission.Result {
		return evaluate(t, engine, admission.Request{Object: one(t, pod), User: admission.NewUser(user, nil, nil)})
	}
}

func TestRolesAnswerPermissionChecks(t *testing.T) {
	as := usingHosts(t, admission.Permissions{Objects: objects(t, hostUsers)})
	assertResult(t, allow, "", as("alice"))
	assertResult(t, deny, "failed expression", as("bob"))
	assertResult(t, unknown, "no user was given", as(""))

	as = usingHosts(t, admission.Permissions{Objects: objects(t, hostUsers), Partial: true})
	assertResult(t, allow, "", as("alice"))
	assertResult(t, unknown, "may have roles", as("bob"))

	assertResult(t, unknown, "without roles or a cluster", usingHosts(t, admission.Permissions{Objects: objects(t, pod)})("alice"))
}

func TestAServerIsAskedOnceForEachQuestion(t *testing.T) {
	var asked []string
	as := usingHosts(t, admission.Permissions{Objects: objects(t, hostUsers),
		Review: func(_ context.Context, question authorization.SubjectAccessReviewSpec) (answer authorization.SubjectAccessReviewStatus, err error) {
			if asked = append(asked, question.User); question.User == "dave" {
				err = errors.New("forbidden")
			}
			answer.Allowed = question.User == "bob"
			return answer, err
		}})
	for range 2 {
		assertResult(t, allow, "", as("alice"))
		assertResult(t, allow, "", as("bob"))
		assertResult(t, deny, "failed expression", as("carol"))
		assertResult(t, unknown, "could not be asked: forbidden", as("dave"))
	}
	assert.Equal(t, []string{"bob", "carol", "dave"}, asked)
}

package cluster

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// answer is a failure's code, and the rest of its Status in JSON.
type answer struct {
	code int
	rest string
}

// scripted returns the PodDisruptionBudgets of a server that gives the answers in turn, and then succeeds.
func scripted(t *testing.T, answers ...answer) (*Resource, *atomic.Int32) {
	requests := &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body := `{"kind": "PodDisruptionBudget"}`
		if i := int(requests.Add(1)) - 1; i < len(answers) {
			w.WriteHeader(answers[i].code)
			body = fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, %s}`, answers[i].code, cmp.Or(answers[i].rest, `"message": "no"`))
		}
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	client := New(&kubeconfig.Target{REST: &rest.Config{Host: server.URL}}, nil, Limits{})
	return &Resource{client: client, prefix: "/apis/policy/v1", plural: "poddisruptionbudgets", Namespaced: true}, requests
}

func TestWhatIsRetried(t *testing.T) {
	const denied = `"message": "admission webhook \"a.example.com\" denied the request: not today"`
	for name, c := range map[string]struct {
		answers          []answer
		requests         int32
		fails, uncertain bool
	}{
		"throttling":              {answers: []answer{{code: 429}}, requests: 2},
		"a server error":          {answers: []answer{{code: 503}}, requests: 2},
		"expired credentials":     {answers: []answer{{code: 401}, {code: 401}}, requests: 2, fails: true},
		"an invalid object":       {answers: []answer{{code: 422}}, requests: 1, fails: true},
		"a denial as 429":         {answers: []answer{{429, denied}}, requests: 1, fails: true},
		"a denial as 500":         {answers: []answer{{500, denied}}, requests: 1, fails: true},
		"a refusal after a fault": {answers: []answer{{code: 500}, {code: 409}}, requests: 2, fails: true, uncertain: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			budgets, requests := scripted(t, c.answers...)
			_, err := budgets.Apply(t.Context(), value.Object{"metadata": value.Object{"namespace": "shop", "name": "web"}}, Write{})
			require.Equal(t, c.fails, err != nil, err)
			require.Equal(t, c.uncertain, MayHaveWritten(err))
			require.Equal(t, c.requests, requests.Load())
		})
	}
}

func TestOnlyA404ForTheObjectItselfMeansThatItIsGone(t *testing.T) {
	budgets, _ := scripted(t,
		answer{404, `"reason": "NotFound", "details": {"name": "web", "kind": "poddisruptionbudgets"}`},
		answer{404, `"reason": "NotFound", "message": "the server could not find the requested resource"`})
	live, err := budgets.Get(t.Context(), "shop/web")
	require.NoError(t, err)
	require.Nil(t, live)
	_, err = budgets.Get(t.Context(), "shop/web")
	require.ErrorContains(t, err, "could not find")
}

func TestAnIDCannotLeaveItsKind(t *testing.T) {
	budgets, requests := scripted(t)
	for _, id := range []string{"web", "shop/..", "../web", "shop/web/status", "shop/"} {
		_, err := budgets.Get(t.Context(), id)
		require.ErrorContains(t, err, "has the form namespace/name", id)
	}
	require.Zero(t, requests.Load())
}

func TestTheRejectingWebhookOrPolicyIsNamed(t *testing.T) {
	for message, want := range map[string][]string{
		`admission webhook "a.example.com" denied the request: no`:                       {"a.example.com"},
		`Internal error occurred: failed calling webhook "a.example.com": refused`:       {"a.example.com"},
		`is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: x`: {"p", "b"},
		`is forbidden: User "dev" cannot patch resource`:                                 nil,
	} {
		require.Equal(t, want, RejectedBy(fmt.Errorf("applying: %w", denial{message})))
	}
}

func TestClustersBehindOneAddress(t *testing.T) {
	first := Identity{UID: "1", Server: "https://proxy", Context: "first"}
	require.True(t, first.Same(Identity{UID: "1", Server: "https://direct"}))
	require.False(t, first.Same(Identity{UID: "2", Server: first.Server}))
	require.False(t, first.MayDiffer(Identity{UID: "1", Server: first.Server, Context: "renamed"}))

	unidentified := Identity{Server: first.Server, Context: "second"}
	require.True(t, first.Same(unidentified))
	require.True(t, first.MayDiffer(unidentified))
}

package eval

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// seeds is how many sets of policies are generated. `make differential` asks for more.
func seeds() int {
	if n, err := strconv.Atoi(os.Getenv("K8SPOLICY_SEEDS")); err == nil {
		return n
	}
	return 10
}

// users may all write anything, and differ in what else testdata/context.yaml lets them do.
var users = []user.Info{
	wholeUser("alice", map[string][]string{"example.com/team": {"shop"}}, "dev", user.SystemPrivilegedGroup),
	wholeUser("bob", map[string][]string{"example.com/team": {"lab", "shop"}}, "writers"),
	wholeUser("carol@example.com", map[string][]string{}, "writers", "dev"),
}

func wholeUser(name string, extra map[string][]string, groups ...string) user.Info {
	return &user.DefaultInfo{Name: name, UID: "uid-of-" + name, Groups: append(groups, user.AllAuthenticated), Extra: extra}
}

// Each seed's policies and webhooks go into a real server and into the engine, and both get the same requests.
func TestGeneratedPoliciesAgreeWithAServer(t *testing.T) {
	s := newOracle(t)
	stored := s.give(t, newGenerator(0).objects(t, "old", 3)...)
	parents := slices.Concat(stored, s.give(t, harness.Parse(t, moreParents)...))
	s.create(t, harness.Parse(t, keepParams)...)

	seen := map[string]int{}
	for seed := 1; seed <= seeds(); seed++ {
		g := newGenerator(seed)
		g.reckless = true
		text := g.policies(s.hook)
		policies := harness.Parse(t, text)
		engine := newEngine(t, slices.Concat(s.given, policies))
		installed, disagreements := s.install(t, seed, policies), 0
		for _, request := range slices.Concat(g.requests(t, stored), g.subresourceRequests(t, parents)) {
			request.User = users[g.IntN(len(users))]
			result, same := s.compare(t, engine, request)
			if !same {
				disagreements++
			}
			tally(seen, request, result)
		}
		assert.Zero(t, disagreements, "seed %d\n%s", seed, text)
		s.remove(t, installed...)
	}
	t.Log(serverVersion(t), seen)
	for _, operation := range []admission.Operation{admission.Create, admission.Update, admission.Delete, admission.Connect} {
		for _, outcome := range []string{"allow", "warn", "deny", "webhooks"} {
			assert.Positive(t, seen[fmt.Sprint(operation, " ", outcome)], "no %s came to %s", operation, outcome)
		}
	}
	for _, subresource := range strings.Fields("scale status finalize ephemeralcontainers resize eviction binding token exec attach portforward proxy") {
		assert.Positive(t, seen[subresource+" allow"], subresource)
		assert.Positive(t, seen[subresource+" judged"], subresource)
	}
	for _, outcome := range []string{"CREATE patched", "UPDATE patched", "invalid as given", "invalid once mutated", "PodSecurity", "LimitRanger", "Priority"} {
		assert.Positive(t, seen[outcome], outcome)
	}
	assert.Less(t, seen["unknown"], seen["requests"]/50)
}

func tally(seen map[string]int, request admission.Request, result admission.Result) {
	outcomes := map[string]bool{string(result.Verdict): true, "patched": len(result.Patch) > 0, "webhooks": len(result.Webhooks) > 1}
	for _, reason := range result.Reasons {
		switch {
		case reason.Binding != "":
			outcomes["judged"] = true
		case reason.Policy != "":
			seen[reason.Policy]++
		case reason.Verdict == admission.Deny && len(result.Invalid) > 0:
			seen["invalid as given"]++
		case reason.Verdict == admission.Deny:
			seen["invalid once mutated"]++
		}
	}
	for outcome, happened := range outcomes {
		if happened {
			seen[fmt.Sprint(request.Operation, " ", outcome)]++
		}
		if happened && request.Subresource != "" {
			seen[request.Subresource+" "+outcome]++
		}
	}
	seen[string(result.Verdict)]++
	seen["requests"]++
}

// A server stops watching a parameter kind that no policy uses, and does not start again for a built-in one.
var keepParams = func() (text string) {
	for i, paramKind := range []string{"apiVersion: v1, kind: ConfigMap", "apiVersion: example.com/v1, kind: Limit"} {
		text += probes(fmt.Sprint("keep-", i), "paramKind: {"+paramKind+"}, ")
	}
	return text
}()

const probeRule = "{apiGroups: [example.com], apiVersions: [v1], resources: [octopi], operations: [CREATE]}"

// probes returns a policy of each kind that acts only on an Octopus with the label probe=NAME, which it names.
func probes(name, fields string) string {
	match := fmt.Sprintf("matchConstraints: {objectSelector: {matchLabels: {probe: %s}}, resourceRules: [%s]}", name, probeRule)
	return registered("v1beta1", "MutatingAdmissionPolicy", name, fmt.Sprintf("spec: {%s%s, reinvocationPolicy: Never, mutations: [%s]}", fields, match,
		apply("Object{metadata: Object.metadata{labels: {'mutated': 'yes'}}}"))) +
		registered("v1beta1", "MutatingAdmissionPolicyBinding", name, "spec: {policyName: "+name+"}") +
		registered("v1", "ValidatingAdmissionPolicy", name, fmt.Sprintf(`spec: {%s%s, validations: [{expression: "!has(object.metadata.labels.mutated)"}]}`, fields, match)) +
		registered("v1", "ValidatingAdmissionPolicyBinding", name, "spec: {validationActions: [Warn], policyName: "+name+"}")
}

// install waits until the server enforces a seed's policies, and no earlier ones. It learns of the objects of a kind in
// order, so all are in force once a probe policy of each kind, stored last, has taken effect.
func (s *server) install(t *testing.T, seed int, policies []object) []object {
	name := fmt.Sprint("probe-", seed)
	text := probes(name, "")
	for _, kind := range []string{"Mutating", "Validating"} {
		text += registered("v1", kind+"WebhookConfiguration", name, fmt.Sprintf("webhooks: [{%s, objectSelector: {matchLabels: {probe: %s}}, rules: [%s]}]",
			s.hook(strings.ToLower(kind)+".probe.example.com"), name, probeRule))
	}
	installed := s.create(t, slices.Concat(policies, harness.Parse(t, text))...)
	probe := harness.Parse(t, "{apiVersion: example.com/v1, kind: Octopus, metadata: {name: probe, namespace: shop, labels: {probe: "+name+"}}}")[0]
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		heard := s.dryRun(t, admission.Request{Object: probe, User: users[0]})
		assert.NoError(c, heard.err)
		assert.Len(c, heard.warnings, 1)
		assert.Len(c, heard.calls, 3) // The witness is the third.
	}, waitTimeout, tick)
	return installed
}

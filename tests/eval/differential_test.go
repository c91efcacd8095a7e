package eval

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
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
	return 15
}

var users = []user.Info{administrator("alice", "dev"), administrator("bob")}

// Each seed's policies and webhooks go into a real server and into the engine, and both get the same requests.
func TestGeneratedPoliciesAgreeWithAServer(t *testing.T) {
	s := newServer(t)
	cluster := harness.Load(t, "testdata/cluster.yaml")
	s.create(t, cluster...)
	stored := s.create(t, newGenerator(0).objects(t, "old", 3)...)
	s.create(t, harness.Parse(t, keepParams)...)

	seen := map[string]int{}
	for seed := 1; seed <= seeds(); seed++ {
		g := newGenerator(seed)
		text := g.policies(s.hook)
		policies := harness.Parse(t, text)
		engine, err := admission.New(admission.Config{Objects: slices.Concat(cluster, stored, policies)})
		require.NoError(t, err, text)
		installed := s.install(t, seed, policies)
		for _, request := range g.requests(t, stored) {
			result, err := engine.Evaluate(t.Context(), request)
			require.NoError(t, err)
			if !agree(t, result, s.dryRun(t, request)) {
				t.Fatalf("seed %d\nrequest: %+v\nresult: %+v\n%s", seed, request, result, text)
			}
			tally(seen, request, result)
		}
		engine.Close()
		for _, o := range installed {
			require.NoError(t, s.Client.Delete(t.Context(), clone(o)))
		}
	}
	t.Log(seen)
	for _, operation := range []admission.Operation{admission.Create, admission.Update, admission.Delete} {
		for _, outcome := range []string{"allow", "warn", "deny", "webhooks"} {
			assert.Positive(t, seen[fmt.Sprint(operation, " ", outcome)], "no %s came to %s", operation, outcome)
		}
	}
	assert.Positive(t, seen["CREATE patched"])
	assert.Positive(t, seen["UPDATE patched"])
	assert.Less(t, seen["unknown"], seen["requests"]/50)
}

func tally(seen map[string]int, request admission.Request, result admission.Result) {
	for outcome, happened := range map[string]bool{string(result.Verdict): true, "patched": len(result.Patch) > 0, "webhooks": len(result.Webhooks) > 0} {
		if happened {
			seen[fmt.Sprint(request.Operation, " ", outcome)]++
		}
	}
	seen[string(result.Verdict)]++
	seen["requests"]++
}

func (g generator) objects(t *testing.T, prefix string, each int) []object {
	var objects []object
	for _, kind := range generatedKinds {
		for i := range each {
			objects = append(objects, harness.Parse(t, g.object(kind, g.pick("shop", "lab", "default"), fmt.Sprintf("%s-%d", prefix, i)))...)
		}
	}
	return objects
}

func (g generator) requests(t *testing.T, stored []object) []admission.Request {
	var requests []admission.Request
	add := func(operation admission.Operation, o, old object) {
		requests = append(requests, admission.Request{Operation: operation, Object: o, OldObject: old, User: users[g.IntN(len(users))]})
	}
	for _, o := range g.objects(t, "new", 5) {
		add(admission.Create, o, nil)
	}
	for _, o := range stored {
		old := clone(o)
		changed := clone(harness.Parse(t, g.object(old.GetKind(), strconv.Quote(old.GetNamespace()), old.GetName()))[0])
		if old.GetKind() == "Pod" || old.GetKind() == "Service" { // Little of these can change.
			changed.Object["spec"] = clone(o).Object["spec"]
		}
		changed.SetAPIVersion(old.GetAPIVersion())
		changed.SetResourceVersion(old.GetResourceVersion())
		add(admission.Update, changed.Object, o)
		add(admission.Delete, nil, o)
	}
	return requests
}

// agree compares the verdict, the words, the webhooks that were called and the object.
func agree(t *testing.T, result admission.Result, heard answer) bool {
	said := map[admission.Verdict][]string{}
	for _, reason := range result.Reasons {
		said[reason.Verdict] = append(said[reason.Verdict], reason.Message)
	}
	unordered := slices.ContainsFunc(result.Reasons, func(r admission.Reason) bool { return strings.Contains(r.Message, "depends on the order") })
	if unordered {
		return result.Verdict == admission.Unknown || assert.Equal(t, result.Verdict == admission.Deny, heard.err != nil, heard.err)
	}
	warnings := slices.DeleteFunc(heard.warnings, func(text string) bool { return !strings.HasPrefix(text, "Validation failed") })
	if !assert.Empty(t, said[admission.Unknown]) || !assert.ElementsMatch(t, warnings, said[admission.Warn]) || !sameWebhooks(t, result, heard) {
		return false
	}
	if heard.err != nil { // The server tells of only one denial.
		told := func(message string) bool { return strings.HasSuffix(heard.err.Error(), message) }
		return assert.True(t, slices.ContainsFunc(said[admission.Deny], told), "the server says: %v", heard.err)
	}
	return assert.NotEqual(t, admission.Deny, result.Verdict) &&
		(result.Object == nil || assert.Empty(t, cmp.Diff(masked(result.Object, heard.object), any(result.Object)), "-server +engine"))
}

func sameWebhooks(t *testing.T, result admission.Result, heard answer) bool {
	var all, mutating []string
	for _, webhook := range result.Webhooks {
		if all = append(all, webhook.Name); webhook.Mutating {
			mutating = all
		}
	}
	// Validating webhooks are called at once, in no order.
	return assert.ElementsMatch(t, heard.calls, all) && assert.True(t, slices.Equal(mutating, heard.calls[:len(mutating)]), heard.calls)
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

// install waits until the server enforces a seed's policies, and no earlier ones. It learns of the objects of a kind
// in order, so it is there once a probe of each kind, stored last, has taken effect.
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
		assert.Len(c, heard.calls, 2)
	}, patience, tick)
	return installed
}

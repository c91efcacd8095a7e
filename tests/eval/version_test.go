package eval

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// Each expression needs a CEL library that came with some version.
var libraryUses = []string{
	"sets.contains([1], [1])", "isIP('::1')", "isCIDR('::1/128')", "format.dns1123Label().validate('a').hasValue()",
	"authorizer.requestResource.labelSelector('a').check('list').allowed()", "[1].all(i, v, v > i)", "isSemver('1.0.0')", "isSemver('v1', true)",
	"[2, 1].sort() == [1, 2]", "[1, 1].distinct() == [1]", "[[1]].flatten() == [1]", "[1].includes(1)", "[1].first().hasValue()", "[1].noSuchFunction()",
}

func TestNewExpressionsAndNamesAgreeWithAServer(t *testing.T) {
	cluster, engine := harness.Shared(t), newEngine(t, nil)
	policy := func(name, expression string) object {
		return parseOne(t, registered("v1", "ValidatingAdmissionPolicy", name,
			fmt.Sprintf("spec: {matchConstraints: {resourceRules: [%s]}, validations: [{expression: %q}]}", probeRule, expression)))
	}
	objects := []object{policy("mine.static.k8s.io", "true")}
	for _, expression := range libraryUses {
		objects = append(objects, policy("library", expression), parseOne(t, registered("v1", "ValidatingWebhookConfiguration", "library", fmt.Sprintf(
			"webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:9'}, matchConditions: [{name: c, expression: %q}]}]",
			expression))))
	}
	outcomes := map[bool]int{}
	for _, o := range objects {
		refusal := cluster.Client.Create(t.Context(), clone(o), client.DryRunAll)
		require.True(t, refusal == nil || apierrors.IsInvalid(refusal), refusal)
		outcomes[refusal != nil]++

		findings := lint.Options{KubernetesVersion: serverVersion(t)}.Object(lint.Input{Object: o})
		assert.Equal(t, refusal != nil, slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Severity == lint.Error }), "%v\n%v\n%v", o, refusal, findings)
		result, err := engine.Evaluate(t.Context(), admission.Request{Object: o, Validate: true})
		require.NoError(t, err)
		assert.Equal(t, refusal != nil, result.Verdict == admission.Deny, "%v\n%v\n%v", o, refusal, result.Reasons)
	}
	t.Log(serverVersion(t), "refused:", outcomes)
	assert.Len(t, outcomes, 2)
}

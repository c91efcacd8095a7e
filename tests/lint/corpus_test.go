package lint_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestRealFixesRemoveTheirFindings(t *testing.T) {
	for fix, rule := range map[string]string{
		"C-0013-1b9c318": "cel-suspect", "C-0034-4a6a1b5": "cel-type", "C-0199-2a32abf": "bypass", "C-0295-92c03e9": "bypass",
	} {
		assert.Contains(t, rulesOf(findingsIn(t, harness.Read(t, harness.Corpus(t, "fixes", fix, "before.yaml")))), rule, fix)
		assert.NotContains(t, rulesOf(findingsIn(t, harness.Read(t, harness.Corpus(t, "fixes", fix, "after.yaml")))), rule, fix)
	}
}

// This fix tests a role's rules with has(), but a server shows absent ones as null. The examples' test confirms it.
func TestAFixThatDoesNotWorkKeepsItsFinding(t *testing.T) {
	after := harness.Read(t, harness.Corpus(t, "fixes", "C-0280-0abea73", "after.yaml"))
	assert.Contains(t, rulesOf(findingsIn(t, after)), "cel-error")
	assert.NotContains(t, rulesOf(findingsIn(t, strings.Replace(after, "!has(object.rules)", "object.rules == null", 1))), "cel-error")
}

func TestTheCorpusWebhooksAndBudgetsHaveNoHoles(t *testing.T) {
	wider := []string{"rule-never-matches", "backend-missing", "ca-invalid", "pdb-blocks-drain", "pdb-selects-nothing"}
	for _, f := range runLint(t, "", "-o", "json", harness.Corpus(t, "webhooks"), harness.Corpus(t, "pdbs")).findings(t) {
		assert.False(t, slices.Contains(wider, f.Rule) || f.Severity != lint.Warning, f)
	}
}

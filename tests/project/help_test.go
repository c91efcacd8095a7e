package project_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestEveryProgramTellsItsVersion(t *testing.T) {
	for _, name := range []string{"k8spolicy", "pulumi-resource-k8spolicy", "pulumi-analyzer-k8spolicy"} {
		assert.Contains(t, harness.Run(t, ".", harness.Binary(t, name), "--version"), version.Version)
	}
}

func TestHelpHasExamples(t *testing.T) {
	for _, command := range []string{"gen", "lint", "eval", "test", "diff", "convert", "adopt"} {
		assert.Contains(t, harness.Run(t, ".", harness.Binary(t, "k8spolicy"), command, "--help"), "Examples:\n  k8spolicy "+command+" ")
	}
	assert.Contains(t, harness.Run(t, ".", harness.Binary(t, "pulumi-resource-k8spolicy"), "--help"), "pulumi plugin install")
}

func TestCompletionOffersValues(t *testing.T) {
	dir := t.TempDir()
	harness.Write(t, dir, "config", "{apiVersion: v1, kind: Config, contexts: [{name: staging, context: {}}]}")
	for line, want := range map[string]string{
		"gen --lang":                         "kotlin",
		"lint -o":                            "sarif",
		"eval --operation":                   "delete",
		"adopt --kind":                       "PodDisruptionBudget",
		"lint --kubeconfig config --context": "staging",
	} {
		offered := harness.Run(t, dir, harness.Binary(t, "k8spolicy"), append(strings.Fields("__complete "+line), "")...)
		assert.Contains(t, strings.Split(offered, "\n"), want, line)
	}
}

// Package lint_test holds the lint rules to a real API server, and runs the command and the policy pack.
package lint_test

import (
	"testing"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

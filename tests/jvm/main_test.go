// Package jvm_test compiles and runs programs against the Java and Kotlin SDKs.
package jvm_test

import (
	"testing"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

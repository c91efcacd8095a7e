// Package ocm pins the Go types that the built-in Open Cluster Management group is read from. They want an
// older Kubernetes than the main module, so they have a module of their own.
package ocm

import (
	// The imports keep the packages in go.mod.
	_ "open-cluster-management.io/governance-policy-propagator/api/v1"
	_ "open-cluster-management.io/governance-policy-propagator/api/v1beta1"
)

package apiversions

const (
	// OCMGroup is Open Cluster Management's policy group.
	OCMGroup = "policy.open-cluster-management.io"
	// MaxOCMPolicyName bounds a Policy's namespace and name together. The hub uses "namespace.name" as a label value.
	MaxOCMPolicyName = 62
)

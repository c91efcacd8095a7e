package lint

// Severity says whether a finding is a fact or a suspicion.
type Severity string

const (
	// Error is for what a server would refuse.
	Error Severity = "error"
	// Warning is for what rests on intent, or on objects and versions that may not be in sight.
	Warning Severity = "warning"
)

// Rule is one sort of mistake.
type Rule struct {
	// Name is stable. The annotation k8spolicy.io/accept takes it.
	Name     string
	Severity Severity
	// Finds is a phrase. Consequence and Fix are sentences, and end the message of each finding.
	Finds, Consequence, Fix string
}

const (
	invalid         = "invalid"
	celInvalid      = "cel-invalid"
	celType         = "cel-type"
	unknownField    = "unknown-field"
	lockoutSelf     = "lockout-self"
	lockoutSystem   = "lockout-system"
	longTimeout     = "long-timeout"
	caPlaceholder   = "ca-placeholder"
	neverMatches    = "rule-never-matches"
	bindingDangling = "binding-dangling"
	policyUnbound   = "policy-unbound"
	pdbBlocksDrain  = "pdb-blocks-drain"
	pdbOverlap      = "pdb-overlap"
)

// Rules lists every rule. It is for reading only.
var Rules = []Rule{
	{
		invalid, Error, "what the API server would refuse",
		"The server will refuse the object.",
		"Correct the field.",
	},
	{
		celInvalid, Error, "CEL that does not parse, uses an undeclared name or returns the wrong type",
		"The server will refuse the object.",
		"Correct the expression.",
	},
	{
		celType, Warning, "an unknown CEL function, or a field that the matched type lacks",
		"Unless the cluster is newer than this checker, the expression is refused, fails or never holds.",
		"Check the spelling and the types.",
	},
	{
		unknownField, Warning, "a field, a kind or an accepted rule that this checker does not know",
		"Unless it is newer than this checker, it is refused or has no effect.",
		"Check the spelling and the indentation.",
	},
	{
		lockoutSelf, Warning, "a fail-closed webhook that matches the pods behind its own Service",
		"Once those pods are down, no new one can start.",
		"Exclude them with namespaceSelector or objectSelector, or set failurePolicy to Ignore.",
	},
	{
		lockoutSystem, Warning, "a fail-closed webhook that matches nodes, system leases or pods in kube-system",
		"While the webhook is down, the cluster cannot repair itself.",
		"Narrow the rules, exclude kube-system and kube-node-lease with namespaceSelector, or set failurePolicy to Ignore.",
	},
	{
		longTimeout, Warning, "a timeout on leases that outlasts leader election, even when it fails open",
		"While the webhook hangs, the scheduler and the controller manager lose their leases and restart.",
		"Exclude leases or kube-system, or set timeoutSeconds to 3 or less.",
	},
	{
		caPlaceholder, Warning, "a dummy caBundle beside an injector's annotation",
		"Each apply conflicts with the injector or overwrites its bundle, and calls to the webhook fail.",
		"Leave caBundle out.",
	},
	{
		neverMatches, Warning, "a rule on a kind that is exempt from admission",
		"The rule enforces nothing there.",
		"Remove it, and restrict that kind with RBAC.",
	},
	{
		bindingDangling, Warning, "a binding with no policy or no parameter",
		"The binding enforces nothing, or denies all that it matches.",
		"Correct the reference, or add the missing object.",
	},
	{
		policyUnbound, Warning, "a policy with no binding",
		"The policy enforces nothing.",
		"Add a binding whose policyName names it.",
	},
	{
		pdbBlocksDrain, Warning, "a budget that allows no eviction",
		"Draining a node that runs one of its pods never ends, and upgrades stall.",
		"Allow one pod to be unavailable, or run more replicas.",
	},
	{
		pdbOverlap, Warning, "two budgets on one pod",
		"The server refuses to evict such a pod, so drains stall.",
		"Keep one budget, or make the selectors disjoint.",
	},
}

// Finding is one place where an object breaks a rule.
type Finding struct {
	Rule      string   `json:"rule"`
	Severity  Severity `json:"severity"`
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	// Path leads to the field, as in webhooks[0].failurePolicy. It is empty for the object as a whole.
	Path string `json:"path"`
	// Message says what is wrong, what follows and how to mend it. It may quote the object's values.
	Message string `json:"message"`
	// File and Line are for a caller that knows them.
	File string `json:"file"`
	Line int    `json:"line"`
}

package lint

import "github.com/k8spolicy/pulumi-k8spolicy/admission/testcase"

// Severity says whether a finding is a fact or a suspicion.
type Severity string

const (
	// Error is for what a server would refuse.
	Error Severity = "error"
	// Warning is for what rests on intent, or on objects and versions that may not have been given.
	Warning Severity = "warning"
	// Note is for what may be intended. It fails no run.
	Note Severity = "note"
)

// Rule is one sort of mistake.
type Rule struct {
	// Name is stable. The annotation k8spolicy.io/accept takes it.
	Name     string
	Severity Severity
	// Finds is a phrase. Consequence and Fix are sentences, and end the message of each finding that has nothing more exact to say.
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
	pdbSelectsNone  = "pdb-selects-nothing"
	celError        = "cel-error"
	celSuspect      = "cel-suspect"
	mutationFails   = "mutation-fails"
	bypass          = "bypass"
	backendMissing  = "backend-missing"
	caInvalid       = "ca-invalid"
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
		"The expression is refused, fails or is never true, unless a newer Kubernetes version adds what it uses.",
		"Check the spelling and the types.",
	},
	{
		celError, Warning, "a valid request on which an expression fails",
		"The request is denied for the error, or admitted unchecked.",
		"Make the expression handle such a request.",
	},
	{
		celSuspect, Note, "a comparison with a value that the field cannot have, quantities compared as text, or CEL in a message",
		"The policy does not do what it seems to.",
		"Correct the value, compare with quantity(), or use messageExpression.",
	},
	{
		mutationFails, Warning, "a mutation that fails, or makes a valid object invalid",
		"The request is denied, or admitted without the change.",
		"Correct the mutation, or keep it from such objects with a match condition.",
	},
	{
		bypass, Note, "a way around a policy: scale, init containers, ephemeral containers or an update",
		"A user can still get what the policy denies.",
		"Make the policy match and check those requests too.",
	},
	{
		unknownField, Warning, "a field, a kind or an accepted rule that this checker does not know",
		"It is refused or has no effect, unless a newer version adds it.",
		"Check the spelling and the indentation.",
	},
	{
		lockoutSelf, Warning, "a fail-closed webhook that is needed to start its own pods, or those of a webhook that it needs",
		"Once those pods are down, no new one can start.",
		"Exclude them with namespaceSelector or objectSelector, or set failurePolicy to Ignore.",
	},
	{
		lockoutSystem, Warning, "a fail-closed webhook or a policy that stops what the cluster itself needs, such as nodes, leases and system pods",
		"While the webhook is down, the cluster cannot repair itself.",
		"Narrow the rules, exclude kube-system and kube-node-lease with namespaceSelector, or set failurePolicy to Ignore.",
	},
	{
		longTimeout, Warning, "a webhook on leases whose timeout is too long for leader election, even with failurePolicy Ignore",
		"While the webhook hangs, the scheduler and the controller manager lose their leases and restart.",
		"Exclude leases or kube-system, or set timeoutSeconds to 3 or less.",
	},
	{
		caPlaceholder, Warning, "a placeholder caBundle on a webhook that an injector such as cert-manager fills in",
		"Each apply conflicts with the injector or overwrites its bundle, and calls to the webhook fail.",
		"Leave caBundle out.",
	},
	{
		caInvalid, Warning, "a caBundle with no certificate that is still valid, and no injector",
		"The server cannot trust the webhook, so every call to it fails.",
		"Put the current CA certificate in caBundle, or leave that to an injector such as cert-manager's.",
	},
	{
		backendMissing, Warning, "a webhook whose Service, port or pods do not exist",
		"Every call to the webhook fails.",
		"Correct the reference, deploy the backend, or remove the webhook.",
	},
	{
		neverMatches, Warning, "a rule or a binding that no request can match",
		"The rule enforces nothing there.",
		"Correct the rule, or remove it.",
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
		pdbBlocksDrain, Warning, "a PodDisruptionBudget that allows no eviction",
		"Draining a node that runs one of its pods never ends, and upgrades stall.",
		"Allow one pod to be unavailable, or run more replicas.",
	},
	{
		pdbOverlap, Warning, "two PodDisruptionBudgets on one pod",
		"The server refuses to evict such a pod, so drains stall.",
		"Keep one PodDisruptionBudget, or make the selectors disjoint.",
	},
	{
		pdbSelectsNone, Note, "a PodDisruptionBudget that selects no workload",
		"It protects nothing, so a drain may take all of a workload's pods at once.",
		"Make spec.selector match the labels of the workload's pod template.",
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
	// Message says what is wrong, what follows and how to fix it. It may quote the object's values.
	Message string `json:"message"`
	// File and Line are for a caller that knows them.
	File string `json:"file"`
	Line int    `json:"line"`
	// Example is a request that shows the finding, if the rule proves its findings so.
	Example *testcase.Case `json:"example,omitempty"`
}

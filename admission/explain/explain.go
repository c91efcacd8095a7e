// Package explain holds the explanation that package admission gives of a verdict, if the request asks for one.
//
// There is an [Evaluation] for each binding of each policy, for each parameter that the binding selects, and for each
// webhook. It names the rule, selector or match condition that skipped the request, or else has a [Step] for each match
// condition, validation and mutation. A step that came out false, or failed, has the [Clause] that made it so.
//
// No value of a Secret is shown, and none that may have been computed from one.
package explain

// Level says how detailed an explanation is.
type Level int

const (
	// None gives no explanation.
	None Level = iota
	// Outcomes gives the steps of the bindings and webhooks whose expressions ran. It costs little.
	Outcomes
	// Full also gives variables and clauses, and says why each other binding and webhook skipped the request.
	Full
)

// Evaluation is what one binding did with a request for one parameter, or whether one webhook is called.
type Evaluation struct {
	// Kind and Policy are the kind and name of a policy, or of a webhook configuration.
	Kind   string `json:"kind"`
	Policy string `json:"policy"`
	// Binding is empty for a policy that has none, and for a webhook.
	Binding string `json:"binding,omitempty"`
	Webhook string `json:"webhook,omitempty"`
	// Created is the kind of the request's object if a controller creates it, such as Pod.
	Created string `json:"created,omitempty"`
	// Reinvoked marks the second run of a mutating policy.
	Reinvoked bool `json:"reinvoked,omitempty"`
	// Skipped is nil if no rule, selector or match condition skipped the request.
	Skipped *Skip `json:"skipped,omitempty"`
	// Unknown says why it is not known whether, or how, the policy applies.
	Unknown string `json:"unknown,omitempty"`
	// Error says why its validations or mutations could not run, such as a missing parameter.
	Error string `json:"error,omitempty"`
	// Parameter is a kind and a name, such as "ConfigMap shop/limits".
	Parameter string `json:"parameter,omitempty"`
	// Variables are those that an expression used.
	Variables []Value `json:"variables,omitempty"`
	Steps     []Step  `json:"steps,omitempty"`
}

// Skip says why a binding or a webhook does not apply to a request.
type Skip struct {
	// InBinding says that Path leads to a field of the binding, and not of the policy.
	InBinding bool `json:"inBinding"`
	// Path is empty if no field is the cause.
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Outcome is the result of a step.
type Outcome string

// A match condition or a validation is True or False, and a mutation is Applied or Unchanged.
const (
	True      Outcome = "true"
	False     Outcome = "false"
	Applied   Outcome = "applied"
	Unchanged Outcome = "unchanged"
	// Failed is an error in the evaluation.
	Failed Outcome = "error"
	// Unknown rests on something that is not known.
	Unknown Outcome = "unknown"
)

// Step is one match condition, validation or mutation. The messageExpression of a false validation is one too, if it fails.
type Step struct {
	// Path leads to it in the policy, as spec.validations[0] does.
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
	// Detail is the error, or what is not known.
	Detail  string   `json:"detail,omitempty"`
	Clauses []Clause `json:"clauses,omitempty"`
	// Changes are what a mutation did, each as an operation and a JSON pointer: "add /metadata/labels".
	Changes []string `json:"changes,omitempty"`
}

// Clause is a smallest part of an expression that decided its outcome.
type Clause struct {
	Expression string  `json:"expression"`
	Outcome    Outcome `json:"outcome"`
	// Where says which element each loop variable stood for, as a path such as object.spec.containers[1].
	Where []Value `json:"where,omitempty"`
	// Values are those that the clause read.
	Values []Value `json:"values,omitempty"`
}

// Value is a name or a path, and a short text of what it held.
type Value struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

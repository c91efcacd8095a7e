package admission

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

// Verdict is the answer to a request.
type Verdict string

// The verdicts, mildest first. A result has the most severe verdict of its reasons.
const (
	Allow Verdict = "allow"
	// Warn admits the request with a warning.
	Warn Verdict = "warn"
	// Unknown rests on something that is not known.
	Unknown Verdict = "unknown"
	Deny    Verdict = "deny"
)

// Graver reports whether a verdict is more severe than another.
func (v Verdict) Graver(other Verdict) bool {
	order := []Verdict{Allow, Warn, Unknown, Deny}
	return slices.Index(order, v) > slices.Index(order, other)
}

// Result is what a server would do with a request.
type Result struct {
	Verdict Verdict
	// Operation is the request's, also where that left it empty.
	Operation Operation
	// Reasons are in the order of the phases, and within one by the names of policy and binding.
	Reasons []Reason
	// Audited are those of Reasons that a binding would only write to the audit log.
	Audited []Reason
	// AuditAnnotations are those of validating policies, by "policy/key". Several values are joined by commas.
	AuditAnnotations map[string]string
	// Invalid is what the server's validation finds in the object as it was given, and no mutation fixes. It changes
	// the verdict only under [Request.Validate].
	Invalid []Invalid
	// Webhooks are those that the server would call, the mutating ones first.
	Webhooks []Webhook
	// Patch is what the mutating phase did to the defaulted object.
	Patch []PatchOperation
	// Object is what the validating phase saw, with UnknownValue for its unknown parts. It is nil for a deletion,
	// if the request was denied before that phase, or if the effect of a mutation is unknown.
	Object map[string]any
	// Namespace is the one that the request went to. It is empty for a cluster-scoped object.
	Namespace string
	// Dropped are the paths of fields that the object's kind does not have. Policies do not see them.
	Dropped []string
	// Evaluations say how each binding and webhook evaluated the request, if [Request.Explain] asks for that.
	Evaluations []explain.Evaluation
}

// Reason is one denial, one warning, or one cause of an Unknown verdict. One whose verdict is Allow is a remark, such
// as an audited failure.
type Reason struct {
	Verdict Verdict
	// Policy names a policy, a webhook configuration or a plugin, and is empty for validation.
	// Binding is set only for a policy.
	Policy, Binding string
	// Message is in the server's words for a denial or a warning.
	Message string
	// Failed is true if an expression could not be evaluated. Under failurePolicy Ignore the verdict is then Allow.
	Failed bool
	// Created is empty for the request's own object. Under [Request.Pods] it may be the kind of one that a controller
	// would create, such as ReplicaSet or Pod.
	Created string
}

// Invalid is one fault in an object.
type Invalid struct {
	// Path leads to the field. It is empty for the object as a whole.
	Path string
	// Message is in the server's words, and starts with the path. It may quote the object's values.
	Message string
}

// Webhook is a webhook that a request matches.
type Webhook struct {
	Configuration, Name string
	Mutating            bool
	// Certain is false if the match rests on something unknown.
	Certain bool
}

// PatchOperation is an "add", a "remove" or a "replace" of a JSON Patch (RFC 6902).
type PatchOperation struct {
	Op, Path string
	Value    any
}

// MarshalJSON writes the operation as the RFC does. Only a removal has no value.
func (p PatchOperation) MarshalJSON() ([]byte, error) {
	operation := map[string]any{"op": p.Op, "path": p.Path, "value": p.Value}
	if p.Op == "remove" {
		delete(operation, "value")
	}
	return json.Marshal(operation)
}

// conclude sets the verdict, reasons and webhooks from a request's trace.
func (r *Result) conclude(run *trace.Trace) {
	r.Verdict = Allow
	for _, f := range run.Findings {
		r.add(Reason{Verdict: Verdict(f.Verdict), Policy: f.Policy, Binding: f.Binding, Message: f.Message, Failed: f.Failed}, f.Audited)
	}
	for key, values := range run.AuditAnnotations {
		if r.AuditAnnotations == nil {
			r.AuditAnnotations = map[string]string{}
		}
		r.AuditAnnotations[key] = strings.Join(values, ", ")
	}
	for _, call := range run.Calls {
		r.Webhooks = append(r.Webhooks, Webhook(call))
	}
}

func (r *Result) add(reason Reason, audited bool) {
	r.Reasons = append(r.Reasons, reason)
	if audited {
		r.Audited = append(r.Audited, reason)
	}
	if reason.Verdict.Graver(r.Verdict) {
		r.Verdict = reason.Verdict
	}
}

package eval

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

var verdicts = []admission.Verdict{admission.Allow, admission.Warn, admission.Deny, admission.Unknown}

// Report is the verdicts on all the objects.
type Report struct {
	// Failure is why part of a cluster was not judged, other than a lack of permission.
	Failure error

	entries []entry
	// live is true for a cluster, of which unread says what could not be read.
	live   bool
	unread []string
	// tested is true if there were expectations, of which unmet are those that failed.
	tested bool
	unmet  []string
}

// entry is one object's result, without the object: a cluster's objects need not fit in memory.
type entry struct {
	admission.Result
	kind, name, generateName string
	operation                admission.Operation
	source                   manifest.Document
}

func newEntry(source manifest.Document, operation admission.Operation, result admission.Result) entry {
	object := unstructured.Unstructured{Object: source.Object}
	e := entry{Result: result, kind: object.GetKind(), name: object.GetName(), generateName: object.GetGenerateName(), operation: operation, source: source}
	e.Object, e.source.Object = nil, nil
	return e
}

// id is "name" or "namespace/name". An object with no name yet goes by its generateName.
func (e entry) id() string {
	return strings.TrimPrefix(e.Namespace+"/"+cmp.Or(e.name, e.generateName), "/")
}

// Passed reports whether every expectation is met or, if there are none, nothing is denied.
func (r *Report) Passed() bool {
	if r.tested {
		return len(r.unmet) == 0
	}
	return !slices.ContainsFunc(r.entries, func(e entry) bool { return e.Verdict == admission.Deny })
}

// WriteJSON writes the results, and puts unmet expectations on another stream.
func (r *Report) WriteJSON(out, stderr io.Writer) error {
	type result struct {
		Kind      string                     `json:"kind"`
		Namespace string                     `json:"namespace"`
		Name      string                     `json:"name"`
		Verdict   admission.Verdict          `json:"verdict"`
		Reasons   []string                   `json:"reasons"`
		Webhooks  []string                   `json:"webhooks"`
		Patch     []admission.PatchOperation `json:"patch"`
	}
	results := make([]result, len(r.entries))
	for i, e := range r.entries {
		results[i] = result{e.kind, e.Namespace, e.name, e.Verdict, []string{}, []string{}, append([]admission.PatchOperation{}, e.Patch...)}
		for _, reason := range e.Reasons {
			results[i].Reasons = append(results[i].Reasons, reason.Message)
		}
		for _, webhook := range e.Webhooks {
			results[i].Webhooks = append(results[i].Webhooks, webhook.Name)
		}
	}
	for _, line := range r.unmet {
		fmt.Fprintln(stderr, line)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Results []result `json:"results"`
		Unread  []string `json:"unread,omitempty"`
	}{results, r.unread})
}

// WriteText writes a line for each object with its details below, and a summary. Of a cluster's objects it leaves
// out those that nothing would happen to.
func (r *Report) WriteText(out io.Writer) error {
	w := bufio.NewWriter(out)
	for _, e := range r.entries {
		details := e.details()
		if r.live && len(details) == 0 {
			continue
		}
		fmt.Fprintf(w, "%-8s %s %s%s\n", e.Verdict, e.kind, e.id(), e.origin())
		for _, detail := range details {
			fmt.Fprintf(w, "%9s%s\n", "", strings.ReplaceAll(detail, "\n", "\n           "))
		}
	}
	fmt.Fprintln(w, r.summary())
	for _, line := range r.unread {
		fmt.Fprintln(w, "Not read:", line)
	}
	for _, line := range r.unmet {
		fmt.Fprintln(w, line)
	}
	if r.tested && len(r.unmet) == 0 {
		fmt.Fprintln(w, "Every verdict is as expected.")
	}
	return w.Flush()
}

func (e entry) origin() string {
	switch {
	case e.source.File == "":
		return ""
	case e.operation == admission.Create:
		return fmt.Sprintf(" (%s)", at(e.source, ""))
	}
	return fmt.Sprintf(" (%s, %s)", strings.ToLower(string(e.operation)), at(e.source, ""))
}

func (e entry) details() []string {
	var lines []string
	for _, reason := range e.Reasons {
		lines = append(lines, reason.Message)
	}
	for _, operation := range e.Patch {
		line := "patch: " + operation.Op + " " + operation.Path
		if value, err := json.Marshal(operation.Value); err == nil && operation.Op != "remove" {
			line += " " + string(value)
		}
		lines = append(lines, line)
	}
	for _, w := range e.Webhooks {
		verb := map[bool]string{true: "calls", false: "may call"}[w.Certain]
		phase := map[bool]string{true: "mutating", false: "validating"}[w.Mutating]
		lines = append(lines, fmt.Sprintf("%s the %s webhook %s (%s)", verb, phase, w.Name, w.Configuration))
	}
	return lines
}

func (r *Report) summary() string {
	counts := map[admission.Verdict]int{}
	for _, e := range r.entries {
		counts[e.Verdict]++
	}
	var parts []string
	for _, verdict := range verdicts {
		parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
	}
	return counted(len(r.entries)) + ": " + strings.Join(parts, ", ")
}

func counted(objects int) string {
	if objects == 1 {
		return "1 object"
	}
	return fmt.Sprintf("%d objects", objects)
}

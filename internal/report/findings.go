package report

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
)

// Findings is the outcome of linting.
type Findings struct {
	List []lint.Finding
	// Judged is the number of objects that were linted.
	Judged int
}

// Count returns the number of findings of one severity.
func (r Findings) Count(severity lint.Severity) int {
	count := 0
	for _, finding := range r.List {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// WriteText writes two lines for each finding, and a total.
func (r Findings) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, f := range r.List {
		source := "cluster"
		if f.File != "" {
			source = fmt.Sprintf("%s:%d", f.File, f.Line)
		}
		head := fmt.Sprintf("%s: %s [%s] %s", source, f.Severity, f.Rule, fieldOf(f))
		fmt.Fprintf(out, "%s\n    %s\n", OneLine(head), OneLine(f.Message))
	}
	fmt.Fprintf(out, "%s, %s in %s\n", Counted(r.Count(lint.Error), "error"),
		Counted(r.Count(lint.Warning), "warning"), Counted(r.Judged, "object"))
	return out.Flush()
}

// fieldOf names a finding's object and field.
func fieldOf(f lint.Finding) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", f.Kind, path.Join(f.Namespace, f.Name), f.Path), ": ")
}

// WriteJSON writes the findings as one object.
func (r Findings) WriteJSON(w io.Writer) error {
	return writeJSON(w, map[string]any{"findings": append([]lint.Finding{}, r.List...)})
}

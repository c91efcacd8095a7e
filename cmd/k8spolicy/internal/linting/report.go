// Package linting is the work of `k8spolicy lint`: it gathers objects from files and clusters, and prints findings.
package linting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// Inputs refuses a document with no type: skipping it would pass a manifest that was never checked.
func Inputs(documents []manifest.Document) ([]lint.Input, error) {
	var inputs []lint.Input
	var problems []error
	for _, document := range documents {
		apiVersion, _ := document.Object["apiVersion"].(string)
		kind, _ := document.Object["kind"].(string)
		if apiVersion == "" || kind == "" {
			problems = append(problems, fmt.Errorf("%s:%d: a Kubernetes object needs apiVersion and kind", document.File, document.Line))
		}
		inputs = append(inputs, lint.Input{Object: document.Object})
	}
	return inputs, errors.Join(problems...)
}

// Report is the outcome of one run.
type Report struct {
	Findings []lint.Finding `json:"findings"`
	Judged   int            `json:"-"`
}

// NewReport runs the rules. The documents are those that the first inputs came from.
func NewReport(inputs []lint.Input, documents []manifest.Document) Report {
	report := Report{Findings: []lint.Finding{}}
	for i, findings := range lint.Objects(inputs) {
		if !inputs[i].Context {
			report.Judged++
		}
		if i < len(documents) {
			for j := range findings {
				findings[j].File, findings[j].Line = documents[i].File, documents[i].LineOf(findings[j].Path)
			}
		}
		slices.SortStableFunc(findings, func(a, b lint.Finding) int {
			return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
		})
		report.Findings = append(report.Findings, findings...)
	}
	return report
}

// Count returns the number of findings of one severity.
func (r Report) Count(severity lint.Severity) int {
	count := 0
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

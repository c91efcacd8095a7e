package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/view"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// These rules find that another object is missing. A later step, or another provider, may yet create it.
const (
	policyUnbound   = "policy-unbound"
	bindingDangling = "binding-dangling"
	backendMissing  = "backend-missing"
)

// lint judges one object with the rules that need no search. An unchanged one is judged alone, and fails only for an
// error, so that a plugin with more rules stops no stack that passed before.
func (k *check) lint(ctx context.Context, e edit) {
	t, reader := k.Node.Traits(), k.server.view.Reader()
	input := lint.Input{Object: e.after, Partial: k.variant == schema.Patch}
	var findings []lint.Finding
	if e.changed && !input.Partial && (t.IsPolicy() || t.BindsPolicy) {
		var err error
		findings, err = k.lintAmong(ctx, lint.Options{NoSearch: true, Off: []string{policyUnbound}}, e.prefix, input, reader.Around(ctx, e.after))
		k.fail(err)
		k.server.enforcement.SayUnread(reader, "a change among the cluster's objects")
	} else {
		findings = lint.Options{NoSearch: true}.CustomResource(k.Kind, input)
	}
	for _, finding := range k.ifUpdatedOrReplaced(findings, input, e.before) {
		if finding.Rule != bindingDangling {
			k.fail(k.report(e, finding, reader.SecretIn))
		} else if len(reader.Unread) == 0 && k.server.view.Online(ctx) { // What cannot be read may still exist.
			k.noteMissing(e, finding)
		}
	}
	if k.searchesInCheck() {
		for _, err := range k.search(ctx, e) {
			k.fail(err)
		}
	}
}

// lintAmong judges one object among others, and says what that left unchecked.
func (c *call) lintAmong(ctx context.Context, options lint.Options, prefix string, input lint.Input, neighbours []value.Object) ([]lint.Finding, error) {
	inputs := []lint.Input{input}
	for _, obj := range without(neighbours, []value.Object{input.Object}) {
		inputs = append(inputs, lint.Input{Object: obj, Context: true})
	}
	report, err := options.Run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	for _, unchecked := range report.Unchecked {
		if c.firstTime(input.Object, unchecked.Reason) {
			c.note(prefix + "not fully checked: " + unchecked.Reason)
		}
	}
	return report.Findings[0], nil
}

// ifUpdatedOrReplaced allows for Pulumi not having chosen between an update and a replacement yet: an error counts only
// if both would have it. A replacement is checked again, with no old inputs.
func (k *check) ifUpdatedOrReplaced(findings []lint.Finding, input lint.Input, old value.Object) []lint.Finding {
	if old == nil || input.Partial || !slices.ContainsFunc(findings, isError) {
		return findings
	}
	input.Old = old
	inUpdate := lint.Options{OnlyErrors: true}.CustomResource(k.Kind, input)
	return slices.DeleteFunc(findings, func(finding lint.Finding) bool {
		return isError(finding) && !slices.ContainsFunc(inUpdate, func(other lint.Finding) bool { return isError(other) && other.Path == finding.Path })
	})
}

// report returns an error if a finding stops the run, and otherwise says it. secretIn names an object that informed
// the finding and holds a secret, if any does.
func (c *call) report(e edit, finding lint.Finding, secretIn string) error {
	if secretIn != "" && (finding.Example != nil || finding.Kind != c.Kind.Name) {
		finding.Message = fmt.Sprintf("the reason is withheld, since it may quote a secret of %s; to see it, preview with a placeholder that is not secret", secretIn)
	}
	text := e.prefix + c.describe(e.after, finding)
	switch {
	case isError(finding) || e.changed && c.server.config.Checks == "error" && finding.Severity != lint.Note:
		return errors.New(text)
	case finding.Severity == lint.Note:
		c.note(text)
	default:
		c.warn("%s", text)
	}
	c.server.reported.add(c.URN, finding)
	return nil
}

func (c *call) noteMissing(e edit, finding lint.Finding) {
	finding.Message += " This is fine if the stack creates what is missing."
	c.note(e.prefix + c.describe(e.after, finding))
}

// reported has the findings that each resource has said in this run. The zero value is ready for use.
type reported struct {
	mu    sync.Mutex
	byURN map[string][]string
}

func (r *reported) add(urn string, finding lint.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byURN == nil {
		r.byURN = map[string][]string{}
	}
	r.byURN[urn] = append(r.byURN[urn], lifecycle.FindingKey(finding))
}

func (r *reported) of(urn string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.byURN[urn])
}

func (c *call) describe(obj value.Object, finding lint.Finding) string {
	if c.concernsSecret(obj, finding) {
		finding.Message = lifecycle.DetailsWithheld
	}
	return fmt.Sprintf("%s: %s [%s]", cmp.Or(finding.Path, "metadata"), finding.Message, finding.Rule)
}

// concernsSecret reports whether a finding is about a value that is secret, wholly or in part.
func (c *call) concernsSecret(obj value.Object, finding lint.Finding) bool {
	if len(c.secrets) == 0 {
		return false
	}
	marked := c.objectsIn(c.markedNew)
	if c.variant == schema.List {
		marked = slices.DeleteFunc(marked, func(item value.Object) bool { return view.NameOf(value.Reveal(item)) != view.NameOf(obj) })
	}
	if finding.Example != nil { // the policy ran, and its error may quote any part of it
		finding.Path = "spec"
	}
	path, err := resource.ParsePropertyPath(finding.Path)
	return slices.ContainsFunc(marked, func(item value.Object) bool { return err != nil || value.SecretAt(item, path...) })
}

func (c *call) schemaAccepts(obj, before value.Object) bool {
	return !slices.ContainsFunc(lint.Options{OnlyErrors: true}.CustomResource(c.Kind, lint.Input{Object: c.spelled(obj), Old: before}), isError)
}

func isError(finding lint.Finding) bool { return finding.Severity == lint.Error }

package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/traits"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/view"
)

const celError = "cel-error"

// searchReaders finds the expressions that fail on a new or changed parameter, and did not before: a misspelt key, say.
func (c *call) searchReaders(ctx context.Context, e edit) (errs []error) {
	reader := c.server.view.Reader()
	readers := slices.Clip(reader.Taking(ctx, e.after))
	c.server.enforcement.SayUnread(reader, "what a change does to the policies in force")
	if len(c.secrets) > 0 {
		reader.SecretIn = manifest.Describe(e.after)
	}
	options := only(func(rule lint.Rule) bool { return rule.Name == celError })
	options.NoFixes = true
	for _, policy := range readers {
		if !traits.Named(view.KindOf(policy)).IsPolicy() {
			continue
		}
		at := e
		at.prefix += fmt.Sprintf("the policy %q: ", view.NameOf(policy))
		findings, err := c.lintAmong(ctx, options, at.prefix, lint.Input{Object: policy}, append(readers, e.after))
		var known []lint.Finding
		if len(findings) > 0 {
			earlier := append(readers, e.before)
			if e.before == nil { // What fails with the policy's other parameters is not this one's doing.
				earlier = without(reader.Around(ctx, policy), []value.Object{e.after})
			}
			known, err = c.lintAmong(ctx, options, at.prefix, lint.Input{Object: policy}, earlier)
		}
		errs = append(errs, err)
		for _, finding := range findings {
			isSame := func(old lint.Finding) bool {
				return old.Path == finding.Path && (e.before == nil || old.Message == finding.Message)
			}
			if !slices.ContainsFunc(known, isSame) {
				errs = append(errs, c.report(at, finding, reader.SecretIn))
			}
		}
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// readersOf is the server's [drift.Readers].
func (s *Server) readersOf(parameter value.Object) []value.Object {
	reader := s.view.Reader()
	readers := reader.Taking(s.cancelled, parameter)
	s.enforcement.SayUnread(reader, "what others' fields do to the policies in force")
	return readers
}

package server

import (
	"context"
	"fmt"
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/traits"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/view"
)

// searchesInCheck is false unless a finding of lint's search can stop the run. Pulumi checks one resource at a time,
// so the search is otherwise left to a preview's steps, which run in parallel.
func (c *call) searchesInCheck() bool { return c.server.config.Checks == "error" }

// lintInPreview runs the rules that Check has left out.
func (c *call) lintInPreview(ctx context.Context, old, inputs value.Object) error {
	if !c.Preview || c.server.config.Checks == "off" {
		return nil
	}
	for _, e := range c.edits(old, inputs) {
		if e.changed && c.Node.Traits().CallsWebhooks {
			if err := c.noteMissingServices(ctx, e); err != nil {
				return err
			}
		}
		if !c.searchesInCheck() {
			if errs := c.search(ctx, e); len(errs) > 0 {
				return errs[0]
			}
		}
	}
	return nil
}

// only returns options that run some of the rules.
func only(wanted func(lint.Rule) bool) (options lint.Options) {
	for _, rule := range lint.Rules {
		if !wanted(rule) {
			options.Off = append(options.Off, rule.Name)
		}
	}
	return options
}

func (c *call) noteMissingServices(ctx context.Context, e edit) error {
	reader := c.server.view.Reader()
	services := reader.Services(ctx, e.after)
	namesService := func(webhook any) bool { return value.At[any](webhook, "clientConfig", "service") != nil }
	if c.Offline || len(reader.Unread) > 0 || !slices.ContainsFunc(value.At[[]any](e.after, "webhooks"), namesService) {
		c.server.enforcement.SayUnread(reader, "that a webhook's backend exists")
		return nil
	}
	options := only(func(rule lint.Rule) bool { return rule.Name == backendMissing })
	options.Listed = func(kind kubeschema.GroupKind) bool { return kind == traits.Service.GroupKind() }
	findings, err := c.lintAmong(ctx, options, e.prefix, lint.Input{Object: e.after, Partial: c.IsPatch}, services)
	for _, finding := range findings {
		c.noteMissing(e, finding)
	}
	return err
}

// onceBound are the rules of the search that say nothing of a policy until a binding puts it in force.
var onceBound = []string{"lockout-system", "blocks-deletion"}

// search looks for holes in a policy that is created or changed, and for what each new or changed binding makes it break.
// A policy that takes parameters has no meaning without them, so it is searched with the first binding that gives it any.
func (c *call) search(ctx context.Context, e edit) (errs []error) {
	t, reader := c.Node.Traits(), c.server.view.Reader()
	switch {
	case !e.changed || c.IsPatch || t.CallsWebhooks:
		return nil
	case !t.IsPolicy() && !t.BindsPolicy:
		return c.searchReaders(ctx, e)
	}
	policy, bindings, policyChanged := e.after, []value.Object{e.after}, true
	if t.IsPolicy() {
		bindings = reader.BindingsOf(ctx, policy)
	} else if policies := reader.PolicyOf(ctx, e.after); len(policies) > 0 {
		policy = policies[0]
		policyChanged = c.server.view.Declared(t.Policy.GroupKind(), view.NameOf(policy)).Changed
		e.prefix += fmt.Sprintf("the policy %q: ", view.NameOf(policy))
	} else {
		return nil
	}
	takesParameters := !view.ParameterKind(policy).Empty()
	givesParameters := func(binding value.Object) bool { return value.At[any](binding, "spec", "paramRef") != nil }
	if t.IsPolicy() && takesParameters && !slices.ContainsFunc(bindings, givesParameters) {
		return nil
	}
	// Holes in a policy that the run leaves alone stop nothing, and are news only if it was not bound before.
	holes := (t.IsPolicy() || takesParameters && (policyChanged || e.before == nil)) && c.firstTime(policy, "holes")
	bindings = slices.DeleteFunc(bindings, func(binding value.Object) bool { return !c.firstTime(policy, fmt.Sprint(binding["spec"])) })
	if !holes && len(bindings) == 0 {
		return nil
	}
	options := only(func(rule lint.Rule) bool {
		if slices.Contains(onceBound, rule.Name) {
			return len(bindings) > 0
		}
		return rule.Searches && holes
	})
	options.NoFixes = true
	neighbours := append(without(reader.Around(ctx, e.after), []value.Object{e.after}), e.after)
	if !holes { // The policy's other bindings are no news.
		neighbours = slices.DeleteFunc(neighbours, func(obj value.Object) bool {
			return t.BindsPolicy && view.KindOf(obj).Kind == c.Kind.Name && !view.Same(obj, e.after)
		})
	}
	findings, err := c.lintAmong(ctx, options, e.prefix, lint.Input{Object: policy}, neighbours)
	errs = append(errs, err)
	for _, finding := range findings {
		e.changed = policyChanged || slices.Contains(onceBound, finding.Rule)
		errs = append(errs, c.report(e, finding, reader.SecretIn))
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// firstTime reports whether this run has not yet done something for an object, which several steps could do.
func (c *call) firstTime(obj value.Object, what string) bool {
	_, done := c.server.done.LoadOrStore([3]string{view.KindOf(obj).Kind, view.NameOf(obj), what}, true)
	return !done
}

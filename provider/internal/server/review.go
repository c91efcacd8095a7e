package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/compare"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/checker/report"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/secretfields"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/view"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// review is the judgement of one resource's change among the cluster's objects.
type review struct {
	*call
	reader *view.Reader
	// before and after are the resource's objects, and neighbours the others that bear on them.
	before, after, neighbours []value.Object
	// accepts says that one of the resource's objects accepts a weakening in this change.
	accepts bool
	// provisional is set in a preview with unknown values. What it cannot decide stops nothing, as the update judges again.
	provisional bool
	// deleting is set where there is no annotation that could accept the change, so it stops nothing.
	deleting bool
	// marked are further objects that say where the secrets are.
	marked []value.Object
}

func (c *call) looksForWeakening() bool { return c.server.config.Weakening != "off" }

func (c *call) newReview(ctx context.Context, before, after []value.Object) *review {
	r := &review{call: c, reader: c.server.view.Reader(), before: before, after: after}
	own := slices.Concat(before, after)
	r.neighbours = without(r.reader.Around(ctx, own...), own)
	c.server.enforcement.SayUnread(r.reader, "what a change does to the policies in force")
	return r
}

func without(objects, others []value.Object) []value.Object {
	return slices.DeleteFunc(objects, func(obj value.Object) bool {
		return slices.ContainsFunc(others, func(other value.Object) bool { return view.Same(obj, other) })
	})
}

// run warns of each change that is not proved to enforce no less, or with `weakening: error` returns them as errors.
func (r *review) run(ctx context.Context) []error {
	if len(r.neighbours) == 0 && !r.Node.Traits().ConfiguresAdmission {
		return nil
	}
	changes, err := r.weakenings(ctx)
	if err != nil {
		return []error{err}
	}
	var errs []error
	for _, change := range changes {
		errs = append(errs, r.report(change))
	}
	return errs
}

func (r *review) weakenings(ctx context.Context) ([]compare.Change, error) {
	among := func(before, after []value.Object) ([]compare.Change, error) {
		return compare.Options{OnlyWeaker: true, NoExamples: true, Unchanged: r.isNeighbour}.Run(ctx, unmarked(before, r.before), unmarked(after, r.after))
	}
	changes, err := among(r.neighbours, r.neighbours)
	if len(changes) == 0 || err != nil {
		return nil, err
	}
	// An earlier step may have left a state that was never meant to last, such as a policy whose binding has yet to
	// name its parameter. Leaving that state weakens nothing.
	if atStart, changed := r.server.view.AtStart(r.neighbours); changed {
		if all, err := among(atStart, r.neighbours); len(all) == 0 || err != nil {
			return nil, err
		}
	}
	if !r.Node.Traits().IsPolicy() {
		return changes, nil
	}
	// A check may have moved to another policy of the stack.
	bindings := r.server.view.OfKind(r.Node.Traits().Binding.GroupKind())
	others := without(r.reader.Around(ctx, bindings...), slices.Concat(r.before, r.after, r.neighbours))
	if len(others) == 0 {
		return changes, nil
	}
	r.neighbours = append(r.neighbours, others...)
	return among(r.neighbours, r.neighbours)
}

// unmarked lets a proof use secret values, since the review withholds what could quote them.
func unmarked(lists ...[]value.Object) []value.Object {
	objects := slices.Concat(lists...)
	for i, obj := range objects {
		objects[i] = secretfields.Unmarked(obj)
	}
	return objects
}

func (r *review) isNeighbour(obj value.Object) bool {
	return len(without([]value.Object{obj}, r.neighbours)) == 0
}

// report returns an error if a change stops the run.
func (r *review) report(change compare.Change) error {
	own := slices.ContainsFunc(r.after, func(obj value.Object) bool {
		return change.Kind == r.Kind.Name && change.Name == view.NameOf(obj)
	})
	where := change.Path
	switch {
	case change.Kind != r.Kind.Name || !own && r.variant != schema.List:
		where = fmt.Sprintf("%s %s: %s", change.Kind, change.Name, where)
	case r.variant == schema.List:
		where = change.Name + ": " + where
	}
	if where != "" {
		where = strings.TrimSuffix(where, ": ") + ": "
	}
	if r.reader.SecretIn != "" || r.mayQuoteSecret(change, append(r.marked, r.markedOld, r.markedNew)) {
		change.Message = "The details are withheld, because a value is secret."
	}
	// What is reported at a removed item, or at a neighbour, has no annotation of this resource's.
	if change.Accepted && own || r.accepts && !own {
		r.note(report.OneLine(where + "Accepted, though it may enforce less. " + change.Message))
		return nil
	}
	verdict := "This weakens enforcement."
	if change.Effect == compare.Undecided {
		verdict = "This may weaken enforcement: it could not be proved safe."
	}
	text := report.OneLine(fmt.Sprintf("%s%s %s [weakening]", where, verdict, change.Message))
	if r.server.config.Weakening != "error" || r.provisional && change.Effect == compare.Undecided || r.deleting {
		r.warn("%s", text)
		return nil
	}
	return fmt.Errorf("%s To allow it, put weakening=REASON into the annotation %s in this update; if it is there already, change the reason", text, settings.Accept)
}

// patchReview judges a Patch by what it does to the live object, which its inputs do not show. The inputs are nil when
// the Patch is deleted.
func (c *call) patchReview(ctx context.Context, old, inputs value.Object) func(live, patched value.Object) error {
	return func(live, patched value.Object) error {
		before, after := accepting(c.spelled(live), old), accepting(c.spelled(patched), inputs)
		if err := c.Admission.BeforeWrite(ctx, before, after); err != nil {
			return err
		}
		var errs []error
		if c.looksForWeakening() {
			r := c.newReview(ctx, []value.Object{before}, []value.Object{after})
			r.accepts, r.deleting, r.marked = compare.Accepts(before, after), inputs == nil, append(c.secretPlaces(live), c.stored)
			errs = r.run(ctx)
		}
		c.server.view.Declare("", view.Declaration{Before: before, After: after, Changed: true, Secret: len(c.secretPlaces(live)) > 0})
		return errors.Join(errs...)
	}
}

// accepting gives a Patch's target the Patch's own annotation k8spolicy.io/accept, which is never written to it.
func accepting(target, patch value.Object) value.Object {
	annotations := value.Object{}
	maps.Copy(annotations, value.At[value.Object](target, "metadata", "annotations"))
	annotations[settings.Accept] = value.Annotation(patch, settings.Accept)
	value.At[value.Object](target, "metadata")["annotations"] = annotations
	return target
}

// mayQuoteSecret reports whether a secret lies in a field that a change's message draws on: its own, or what the
// object matches.
func (c *call) mayQuoteSecret(change compare.Change, marked []value.Object) bool {
	path, err := resource.ParsePropertyPath(change.Path)
	return slices.ContainsFunc(marked, func(properties value.Object) bool {
		return slices.ContainsFunc(c.objectsIn(properties), func(obj value.Object) bool {
			quoted := []any{value.At[any](obj, "spec", "matchConstraints"), value.At[any](obj, "spec", "matchResources")}
			for _, webhook := range value.At[[]any](obj, "webhooks") {
				quoted = append(quoted, value.At[any](webhook, "rules"), value.At[any](webhook, "namespaceSelector"), value.At[any](webhook, "objectSelector"))
			}
			return (err != nil || change.Kind != c.Kind.Name) && value.Contains[value.Secret](obj) || value.SecretAt(obj, path...) || value.Contains[value.Secret](quoted)
		})
	})
}

package lifecycle

import (
	"reflect"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// canonicalized reports whether a controller has only rewritten a custom resource's value in canonical form.
func (op *Operation) canonicalized(path fields.Path, declared, live any) bool {
	return op.Node.Traits().Custom && fields.Name(path[:1]) != "metadata" && !reflect.DeepEqual(declared, live) && diff.Canonicalized(declared, live)
}

// acceptCanonicalForms avoids a conflict over a value that a controller has only rewritten in canonical form. The
// request uses that form or, if the program has changed the value, takes the field back.
func (c *change) acceptCanonicalForms(before value.Object) {
	if !c.Node.Traits().Custom {
		return
	}
	before = c.Node.Defaulted(before)
	for _, mismatch := range diff.Mismatches(c.Node, value.Clone(c.request), c.live) {
		earlier, _ := c.get(before, mismatch.Path)
		switch {
		case len(c.others(mismatch.Path)) == 0:
		case c.canonicalized(mismatch.Path, mismatch.Effective, mismatch.Live):
			c.set(c.request, mismatch.Path, mismatch.Live)
		case c.canonicalized(mismatch.Path, earlier, mismatch.Live):
			c.take(c.me.IsNot, under(mismatch.Path))
		}
	}
}

// written returns the state after the server accepted a request, and warns of each value that it stored otherwise.
func (op *Operation) written(id string, inputs, request, live value.Object, record Record) *State {
	record.Altered = nil
	for _, mismatch := range diff.Mismatches(op.Node, request, live) {
		omittedAsEmpty := !mismatch.Present && diff.IsEmpty(mismatch.Value)
		normalized := !op.Node.Traits().KnownDefaults && diff.MatchesStored(mismatch.Effective, mismatch.Live)
		if !omittedAsEmpty && !normalized && !op.canonicalized(mismatch.Path, mismatch.Effective, mismatch.Live) {
			record.Altered = append(record.Altered, fields.Describe(mismatch.Path))
			op.warnOfAlteration(mismatch, request, live)
		}
	}
	return op.observed(id, inputs, live, record)
}

func (op *Operation) warnOfAlteration(mismatch diff.Mismatch, declared, live value.Object) {
	secret, outcome := op.secretsIn(live, declared)(mismatch.Path), "removed it"
	if mismatch.Present {
		outcome = "changed it to " + show(mismatch.Live, secret)
	}
	op.Warn("the program sets %s to %s, but admission %s. Declare what the cluster holds, or exempt this object from the mutating webhook or policy",
		fields.Describe(mismatch.Path), show(mismatch.Value, secret), outcome)
}

package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const withheld = "the details are withheld, because they could show a secret"

// discretion decides which of the policies' messages may be shown. An expression can cut or encode a secret
// that it reads, so looking for the secret in the message is not enough.
type discretion struct {
	// sharedSecret says that a policy, a parameter or a namespace holds a secret, which any message could show.
	sharedSecret bool
	// fixed are the messages that policies spell out, which show nothing.
	fixed []string
}

func newDiscretion(objects []*object) discretion {
	var d discretion
	shared := map[string]bool{"Namespace": true}
	for _, o := range objects {
		if !o.isPolicy() {
			continue
		}
		shared[o.kind().Kind], shared[value.At[string](o.fields, "spec", "paramKind", "kind")] = true, true
		for _, validation := range value.At[[]any](o.marked, "spec", "validations") {
			if text := strings.TrimSpace(value.At[string](validation, "message")); text != "" {
				d.fixed = append(d.fixed, text)
			} else if text := strings.TrimSpace(value.At[string](validation, "expression")); text != "" {
				d.fixed = append(d.fixed, "failed expression: "+text)
			}
		}
	}
	d.sharedSecret = slices.ContainsFunc(objects, func(o *object) bool { return shared[o.kind().Kind] && o.hasSecret() })
	return d
}

func (d discretion) message(o *object, reason admission.Reason) string {
	if !d.sharedSecret && !o.hasSecret() {
		return reason.Message
	}
	detail := withheld
	for _, text := range d.fixed {
		if strings.HasSuffix(reason.Message, ": "+text) {
			detail = text
		}
	}
	return fmt.Sprintf("policy %q with binding %q: %s", reason.Policy, reason.Binding, detail)
}

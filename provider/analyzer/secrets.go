package analyzer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const withheld = "the details are withheld, because they could show a secret"

// parts are the marked values that make up the object.
func (o *object) parts() []value.Object { return append([]value.Object{o.marked}, o.patches...) }

// hasSecret counts any Secret, since the data that it has in the cluster bears no mark.
func (o *object) hasSecret() bool {
	return o.kind().GroupKind().String() == "Secret" || slices.ContainsFunc(o.parts(), func(part value.Object) bool { return value.Contains[value.Secret](part) })
}

// secretAt reports whether the value at a path such as a[0].b may be, hold or lie inside a secret.
func (o *object) secretAt(path string) bool {
	if len(o.patches) > 0 { // A merge moves list entries.
		return o.hasSecret()
	}
	var v any = o.marked
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		var next any
		switch holder := v.(type) {
		case value.Object:
			next = holder[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(holder) {
				next = holder[i]
			}
		}
		if next == nil {
			break
		}
		v = next
	}
	return value.Contains[value.Secret](v)
}

// redact starts each message with its object's name, and masks the secrets of all the objects: a message about one
// may name another.
func redact(violations []violation, objects []*object) []violation {
	var marked []value.Object
	for _, o := range objects {
		marked = append(marked, o.parts()...)
	}
	secrets := value.SecretsOf(marked...)
	for i, v := range violations {
		if v.object != nil {
			v.message = fmt.Sprintf("%s: %s", v.object, v.message)
		}
		violations[i].message = secrets.Redact(v.message)
	}
	return violations
}

// messageFilter decides which of the policies' messages may be shown. An expression can cut or encode a secret that it
// reads, so looking for the secret in the message is not enough.
type messageFilter struct {
	// shared says that a policy, a parameter or a namespace holds a secret, which any message could show.
	shared bool
	// fixed are the messages that policies spell out, which show nothing.
	fixed []string
}

func newMessageFilter(objects []*object, context []manifest.Document) messageFilter {
	var s messageFilter
	sharedKinds := map[string]bool{}
	for _, kind := range admission.ConsultedKinds() {
		sharedKinds[kind.Kind] = true
	}
	// A secret message is a value.Secret and not a string, so it is never taken as fixed.
	notePolicy := func(fields value.Object, parts ...value.Object) {
		if !isPolicy(fields) {
			return
		}
		sharedKinds[kindOf(fields).Kind], sharedKinds[value.At[string](fields, "spec", "paramKind", "kind")] = true, true
		for _, part := range parts {
			for _, validation := range value.At[[]any](part, "spec", "validations") {
				if text := strings.TrimSpace(value.At[string](validation, "message")); text != "" {
					s.fixed = append(s.fixed, text)
				} else if text := strings.TrimSpace(value.At[string](validation, "expression")); text != "" {
					s.fixed = append(s.fixed, "failed expression: "+text)
				}
			}
		}
	}
	for _, fields := range fieldsOf(context) {
		notePolicy(fields, fields)
	}
	for _, o := range objects {
		notePolicy(o.fields, o.parts()...)
	}
	s.shared = sharedKinds["Secret"] || slices.ContainsFunc(objects, func(o *object) bool { return sharedKinds[o.kind().Kind] && o.hasSecret() })
	return s
}

func (s messageFilter) message(o *object, reason admission.Reason) string {
	if !s.shared && !o.hasSecret() {
		return reason.Message
	}
	detail := withheld
	for _, text := range s.fixed {
		if strings.HasSuffix(reason.Message, ": "+text) {
			detail = text
		}
	}
	switch {
	case reason.Binding != "":
		return fmt.Sprintf("policy %q with binding %q: %s", reason.Policy, reason.Binding, detail)
	case reason.Policy != "":
		return reason.Policy + ": " + detail
	}
	return detail
}

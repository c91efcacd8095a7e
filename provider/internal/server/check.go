package server

import (
	"context"
	"errors"
	"fmt"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// Check completes the inputs, and lints a change and looks for a weakening among the objects that bear on it.
func (s *Server) Check(ctx context.Context, request *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	c, err := s.begin(request.GetUrn())
	if err != nil {
		return nil, err
	}
	if c.Kind.Plural == "" { // its source did not give its scope
		served, err := s.cluster.Resource(ctx, c.Kind)
		if err != nil {
			return nil, err
		}
		c.Kind.Namespaced = served.Namespaced
	}
	var markedOld value.Object
	markedOld, c.fromImport = c.decodeInputs(nil, request.GetOlds())
	old, inputs := value.Reveal(markedOld), c.inputs(request.GetNews())
	ctx, done := c.context(ctx, 0, nil)
	defer done()
	k := &check{call: c, request: request}
	if c.variant == schema.List {
		k.list(inputs, old)
	} else {
		k.object(inputs, old)
	}
	k.prefix = ""
	for _, e := range k.toLint {
		k.lint(ctx, e)
	}
	if len(k.failures) == 0 && !c.IsPatch {
		k.review(ctx, c.edits(old, inputs), old, inputs)
	}
	k.fail(c.NoteCheck(c.objectsIn(inputs), c.objectsIn(old)))
	checked := c.properties(inputs)
	if len(c.secrets) > 0 && c.variant != schema.List { // an auto-named object had no ID when its secrets were first noted
		c.NoteSecrets(c.root.ToWire(checked))
	}
	return &pulumirpc.CheckResponse{Inputs: value.Encode(checked), Failures: k.failures}, nil
}

type check struct {
	*call
	request *pulumirpc.CheckRequest
	// prefix is the path of the List item that is being checked.
	prefix   string
	failures []*pulumirpc.CheckFailure
	// toLint are the objects that are whole enough for that.
	toLint []edit
}

// fail puts the path in the reason, since the engine can only look up a top-level property.
func (k *check) fail(err error) {
	if err != nil {
		k.failures = append(k.failures, &pulumirpc.CheckFailure{Reason: k.redact(k.prefix + err.Error())})
	}
}

func (k *check) list(inputs, old value.Object) {
	inputs["apiVersion"], inputs["kind"] = k.Kind.APIVersion(), k.Kind.Name+"List"
	before, seen := map[string]value.Object{}, map[string]bool{}
	for _, item := range value.At[[]any](old, "items") {
		before[value.ID(item)], _ = item.(value.Object)
	}
	if !isA[[]any](inputs["items"]) {
		k.fail(errors.New("items: must be a list"))
	}
	for i, entry := range value.At[[]any](inputs, "items") {
		k.prefix = fmt.Sprintf("items[%d].", i)
		item, isObject := entry.(value.Object)
		if !isObject {
			if entry != any(value.Unknown{}) {
				k.fail(errors.New("metadata: each item must be an object"))
			}
			continue
		}
		k.complete(item, nil)
		id := value.ID(item)
		if id != "" && seen[id] {
			k.fail(fmt.Errorf("metadata.name: %s is in the List twice", id))
		}
		seen[id] = true
		k.validate(item, before[id])
	}
}

// isA reports whether v is absent, unknown or a T.
func isA[T any](v any) bool {
	_, matches := v.(T)
	return matches || v == nil || v == any(value.Unknown{})
}

func (k *check) object(inputs, old value.Object) {
	k.complete(inputs, old)
	k.validate(inputs, old)
}

func (k *check) validate(obj, old value.Object) {
	if len(k.failures) > 0 && k.prefix == "" {
		return
	}
	k.fail(k.Node.CheckIntegers(obj))
	k.fail(k.CheckAnnotations(obj))
	if k.variant != schema.Patch {
		known, _ := value.Known(k.Node.Declared(obj))
		for _, warning := range k.VersionChangeWarnings(old, known) {
			k.warn("%s%s", k.prefix, warning)
		}
	}
	incomplete := k.WarnOfWithheldSecrets(obj)
	if k.server.config.Checks != "off" && !incomplete {
		k.toLint = append(k.toLint, k.editOf(k.prefix, old, obj))
	}
}

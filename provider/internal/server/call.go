package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// call is one request about one resource. It turns the engine's values into plain objects and back, and keeps their
// secrets out of all that it says.
type call struct {
	*lifecycle.Operation
	server  *Server
	urn     resource.URN
	variant schema.Variant
	// root is the type of the resource's properties, which for a List is not the kind's.
	root shape.Node
	// marked are the inputs that were read, with their secrets still marked.
	marked []value.Object
	// stored are the outputs in the state, marked too.
	stored  value.Object
	secrets value.Secrets
}

func (s *Server) begin(urn string) (*call, error) {
	c := &call{server: s, urn: resource.URN(urn)}
	if !c.urn.IsValid() {
		return nil, fmt.Errorf("%q is not a URN", urn)
	}
	pkg, err := s.pkg()
	if err != nil {
		return nil, err
	}
	kind, variant, found := pkg.Resource(string(c.urn.Type()))
	if !found {
		return nil, fmt.Errorf("the package %s has no resource type %s", pkg.Name, c.urn.Type())
	}
	c.Operation = &lifecycle.Operation{
		Options: lifecycle.Options{
			Namespace: s.namespace, Force: s.config.EnablePatchForce, StrictDrift: s.config.StrictDrift,
			EnforcementWait: s.config.EnforcementWait(),
		},
		Cluster: s.cluster, Kind: kind, Node: shape.Of(pkg.API, kind), Owner: lifecycle.OwnerOf(s.id, urn),
		URN: urn, Name: c.urn.Name(), IsPatch: variant == schema.Patch, Run: s.run, Warn: c.warn, SchemaAccepts: c.schemaAccepts,
	}
	c.variant, c.root = variant, c.Node
	if variant == schema.List {
		c.root = shape.ListOf(c.Node)
	}
	return c, nil
}

func (c *call) resource() lifecycle.Resource {
	single := lifecycle.Object
	if dir := c.server.config.RenderYamlToDirectory; dir != "" {
		patchName := ""
		if c.variant == schema.Patch {
			patchName = c.urn.Name()
		}
		single = func(op *lifecycle.Operation) lifecycle.Resource { return lifecycle.Rendered(op, dir, patchName) }
	} else if c.variant == schema.Patch {
		single = lifecycle.Patch
	}
	if c.variant == schema.List {
		return lifecycle.List(c.Operation, single)
	}
	return single(c.Operation)
}

// context ends with the request, on Cancel, and when the operation's time is up.
func (c *call) context(ctx context.Context, customTimeout float64, inputs value.Object) (context.Context, func()) {
	limit := lifecycle.Timeout(customTimeout, inputs)
	ctx, cancel := context.WithCancelCause(cluster.WithWarnings(ctx, func(text string) { c.warn("%s", text) }))
	stopWatching := context.AfterFunc(c.server.cancelled, func() { cancel(context.Cause(c.server.cancelled)) })
	ctx, stopTimer := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
	return ctx, func() {
		stopTimer()
		stopWatching()
		cancel(nil)
	}
}

func (c *call) inputs(properties *structpb.Struct) value.Object {
	marked := c.root.ToWire(value.Decode(properties))
	c.marked = append(c.marked, marked)
	c.secrets = value.SecretsOf(c.marked...)
	if len(c.secrets) > 0 {
		for _, obj := range c.objectsIn(marked) {
			c.NoteSecrets(obj)
		}
	}
	return value.Reveal(marked)
}

// state also reports whether the outputs are a managed resource's, as those of get and import are not.
func (c *call) state(id string, inputs, outputs *structpb.Struct) (*lifecycle.State, bool, error) {
	marked := value.Decode(outputs)
	record, found, err := lifecycle.TakeRecord(marked)
	c.stored = c.root.ToWire(marked)
	return &lifecycle.State{ID: id, Inputs: c.inputs(inputs), Live: value.Reveal(c.stored), Record: record}, found, err
}

func (c *call) ignore(paths []string) error {
	for _, text := range paths {
		path, err := resource.ParsePropertyPath(text)
		if err != nil {
			return fmt.Errorf("ignoreChanges has %q: %w", text, err)
		}
		c.Ignore = append(c.Ignore, path)
	}
	return nil
}

// properties returns an object as the engine wants it, secret wherever the inputs or any of places are.
func (c *call) properties(obj value.Object, places ...value.Object) value.Object {
	if obj == nil {
		return nil
	}
	if c.Node.Traits().SecretData {
		places = append(places, c.secretPlaces(obj)...)
	}
	return c.root.FromWire(c.root.MarkSecrets(obj, append(places, c.marked...)...))
}

func (c *call) outputs(state *lifecycle.State, places ...value.Object) (*structpb.Struct, error) {
	record, err := state.Encode()
	outputs := c.properties(state.Live, append(places, c.secretPlaces(state.Live)...)...)
	outputs[lifecycle.RecordKey] = record
	if state.HoldsSecrets() || state.Earlier != nil && value.Contains[value.Secret](outputs) {
		outputs[lifecycle.RecordKey] = value.Secret{Value: record}
	}
	return value.Encode(outputs), cmp.Or(err, c.root.CheckIntegers(state.Live))
}

func (c *call) warn(format string, args ...any) {
	c.server.log(diag.Warning, string(c.urn), c.redact(fmt.Sprintf(format, args...)))
}

// note logs an informational message, which never fails a run.
func (c *call) note(text string) {
	c.server.log(diag.Info, string(c.urn), "note: "+c.redact(text))
}

// explain names the resource in an error, and masks the secrets that a server may have echoed.
func (c *call) explain(id string, err error) error {
	if c.variant == schema.List {
		return errors.New(c.redact(fmt.Sprintf("%sList: %v", c.Kind.Name, err)))
	}
	return errors.New(c.redact(fmt.Sprintf("%s %q: %v", c.Kind.Name, id, err)))
}

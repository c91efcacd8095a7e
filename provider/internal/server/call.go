package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/enforcement"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/plan"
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
	// markedOld and markedNew are the inputs in the state and in the program, and stored the outputs in the state. All
	// have their secrets still marked, and are nil if the verb is not sent them.
	markedOld, markedNew, stored value.Object
	// fromImport is set if the inputs in the state are still those that an import returned.
	fromImport bool
	secrets    value.Secrets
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
		Options: lifecycle.Options{Namespace: s.namespace, Force: s.config.EnablePatchForce, StrictDrift: s.config.StrictDrift},
		Cluster: s.cluster, Kind: kind, Schema: plan.Schema{Node: shape.Of(pkg.API, kind), Readers: s.readersOf}, Owner: lifecycle.OwnerOf(s.id, urn),
		URN: urn, Name: c.urn.Name(), IsPatch: variant == schema.Patch, Run: s.run, Warn: c.warn, SchemaAccepts: c.schemaAccepts,
	}
	c.Admission = &enforcement.Step{
		Run: s.enforcement, Resource: urn, Traits: c.Node.Traits(), Silent: !c.looksForWeakening(), Warn: func(text string) { c.warn("%s", text) },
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
	ctx, cancel := context.WithCancelCause(cluster.WithWarnings(ctx, func(text string) { c.warn("%s", c.secrets.RedactParts(c.secrets.Redact(text))) }))
	stopWatching := context.AfterFunc(c.server.cancelled, func() { cancel(context.Cause(c.server.cancelled)) })
	ctx, stopTimer := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
	return ctx, func() {
		stopTimer()
		stopWatching()
		cancel(nil)
	}
}

// inputs reads the program's inputs.
func (c *call) inputs(properties *structpb.Struct) value.Object {
	c.markedNew, _ = c.decodeInputs(nil, properties)
	c.MarkedInputs = c.noteSecretsIn(c.markedNew)
	return value.Reveal(c.markedNew)
}

func (c *call) decodeInputs(stored shape.Renames, properties *structpb.Struct) (marked value.Object, fromImport bool) {
	decoded := value.Decode(properties)
	_, fromImport = decoded[lifecycle.ImportedKey]
	delete(decoded, lifecycle.ImportedKey)
	return c.root.ToWireAsOf(stored, decoded), fromImport
}

// state also reports whether the outputs are a managed resource's, as those of get and import are not.
func (c *call) state(id string, inputs, outputs *structpb.Struct) (*lifecycle.State, bool, error) {
	marked := value.Decode(outputs)
	record, found, err := lifecycle.TakeRecord(marked)
	c.stored = c.root.ToWireAsOf(record.Renames, marked)
	c.markedOld, c.fromImport = c.decodeInputs(record.Renames, inputs)
	c.noteSecretsIn(c.markedOld)
	return &lifecycle.State{ID: id, Inputs: value.Reveal(c.markedOld), Live: value.Reveal(c.stored), Record: record}, found, err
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
	return c.root.FromWire(c.root.MarkSecrets(obj, append(places, c.markedOld, c.markedNew)...))
}

func (c *call) outputs(state *lifecycle.State, places ...value.Object) (*structpb.Struct, error) {
	state.Renames = c.root.RenamesIn(state.Live, state.Inputs)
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
	if apierrors.IsUnauthorized(err) && c.server.config.Kubeconfig != "" && !c.Checked() {
		err = fmt.Errorf("%w. A refresh and a destroy use the kubeconfig that is in the state. If its credentials have expired, "+
			"run `pulumi up` once without --refresh, which stores those of the program", err)
	}
	if c.variant == schema.List {
		return errors.New(c.redact(fmt.Sprintf("%sList: %v", c.Kind.Name, err)))
	}
	return errors.New(c.redact(fmt.Sprintf("%s %q: %v", c.Kind.Name, id, err)))
}

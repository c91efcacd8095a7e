package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

var errNoTarget = errors.New("a Patch needs an existing object, and there is none of this name. Create it first, and make the Patch depend on it")

// providerAnnotations are instructions to the provider. A Patch does not copy them to the object that it changes.
var providerAnnotations = []string{
	settings.SkipAwait, settings.WaitFor, settings.TimeoutSeconds, settings.PatchForce,
	settings.PatchFieldManager, settings.DeletionPolicy, settings.Accept, settings.Ignore,
}

// Patch returns the behaviour of a resource that owns some fields of an existing object.
func Patch(op *Operation) Resource { return patch{op} }

type patch struct{ *Operation }

func (p patch) Create(ctx context.Context, inputs value.Object) (*State, error) {
	return p.Update(ctx, &State{ID: value.ID(inputs)}, inputs)
}

func (p patch) Update(ctx context.Context, old *State, inputs value.Object) (*State, error) {
	defer p.noteChange(old.Live, inputs)
	if p.cannotDryRun(inputs) {
		return &State{ID: old.ID, Live: inputs}, nil
	}
	if old.ofWholeObject() {
		old = &State{ID: old.ID}
	}
	p = p.withFormat1Sets(old, inputs)
	// Kept across attempts, so that a second one knows its own fields and what was there before them.
	current := *old
	if current.Manager = p.managerFor(inputs, old.Manager, patchRole); parseManager(current.Manager).owner == "" {
		current.Instance = cmp.Or(old.Instance, p.newInstance())
	}
	state, err := p.retryIfStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		if err := old.checkMoveFromOfficial(live); err != nil {
			return nil, err
		}
		if live == nil {
			return nil, errNoTarget
		}
		if err := cmp.Or(terminating(live), p.checkChosenManager(old, &current, live)); err != nil {
			return nil, err
		}
		return p.write(ctx, t, &current, old.Manager, live, inputs)
	})
	if err != nil {
		return p.failed(state, old.Live, inputs, err)
	}
	return state, p.await(ctx, old, state)
}

// ofWholeObject reports whether an alias has given a Patch the state of the resource that it replaces. That
// resource's fields are not the Patch's to prune.
func (s *State) ofWholeObject() bool {
	return parseManager(s.Manager).mayManageWholeObject() && s.Earlier == nil && len(s.Inputs) > len(IdentityOf(s.Inputs))
}

// checkChosenManager refuses to start writing as a manager that the program chose, if another Patch writes as it.
func (p patch) checkChosenManager(old, current *State, live value.Object) error {
	record, err := patchRecordOf(live, current.Manager)
	replaces := p.claimTo(old.ID).stored
	if record == nil || old.Manager == current.Manager || replaces || record.Resource == p.URN && parseManager(record.Instance).owner == p.Owner {
		return err
	}
	if parseManager(current.Manager).owner != "" {
		return nil
	}
	return sharedManager(current.Manager, record.Resource)
}

func (p patch) Delete(ctx context.Context, old *State) error {
	current := *old
	_, err := p.retryIfStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		if live == nil || old.Manager == "" || old.ofWholeObject() || !old.describes(live) || old.replacedOn(live) {
			return nil, nil
		}
		return p.write(ctx, t, &current, "", live, nil)
	})
	if err != nil {
		return fmt.Errorf("putting back the earlier values (retainOnDelete leaves the patched ones): %w", err)
	}
	return nil
}

// replacedOn reports whether a replacement of this Patch has taken its fields and its notes.
func (s *State) replacedOn(live value.Object) bool {
	if record, _ := patchRecordOf(live, s.Manager); record != nil {
		return record.Instance != s.Instance && s.Instance != ""
	}
	owner := parseManager(s.Manager).owner
	return owner != "" && !hasInstance(live, s.Manager) && hasManager(live, func(m managerName) bool { return m.owner == owner })
}

// write applies the inputs, and puts back the earlier value of each field that they no longer declare. Nil inputs undo
// the whole Patch. It updates current as it goes.
func (p patch) write(ctx context.Context, t target, current *State, formerManager string, live, inputs value.Object) (*State, error) {
	request := IdentityOf(live)
	if inputs != nil {
		request = p.request(p.declaredWithout(inputs, providerAnnotations...))
	}
	c, recordKeys, err := p.begin(t, current, formerManager, live, request, inputs)
	if err != nil {
		return nil, err
	}
	c.leaveIgnored(inputs)
	kept, dropped := c.recordEarlier(p.secretsIn(live, c.request))
	if err := c.displaceIncompatible(func(fields.Manager, fields.Path) bool { return false }); err != nil {
		return nil, err
	}
	declared := value.Clone(c.request)
	if !c.fromOfficial {
		c.releaseUnnoted(recordKeys)
	}
	record := patchRecord{Resource: p.URN, Manager: current.Manager, Instance: current.Instance}
	if text := record.encode(kept.sorted(), live); inputs != nil && text != "" {
		c.set(c.request, annotationPath(patchRecordKey(current.Manager)), text)
	}
	wanted := value.Clone(c.request)
	restored := c.restore(dropped)

	if p.Review != nil {
		if err := p.Review(live, c.predicted()); err != nil {
			return nil, err
		}
	}
	current.Earlier = slices.Concat(kept.sorted(), dropped.sorted())
	result, err := c.send(ctx)
	if err != nil && !cluster.MayHaveWritten(err) {
		return nil, err
	}
	if err == nil && !p.Preview && restored != nil {
		result, err = c.returnOwnership(ctx, result, wanted, restored)
	}
	if err != nil {
		return p.observed(current.ID, inputs, live, current.Record), err
	}
	current.Earlier = kept.sorted()
	return p.written(current.ID, inputs, declared, result, current.Record), nil
}

// begin starts a change. It takes over the fields that this Patch wrote in any run, and merges its notes from the state
// with those in its record annotations. It also returns the paths of those annotations.
func (p patch) begin(t target, current *State, formerManager string, live, request, inputs value.Object) (*patchChange, []fields.Path, error) {
	base, err := p.newChange(t, live, request, current.Manager, p.forces(inputs))
	records, recordErr := patchRecords(live)
	if err = cmp.Or(err, recordErr); err != nil {
		return nil, nil, err
	}
	base.pinned = true // the notes are of this version of the object
	if current.uid() != "" && !current.describes(live) {
		current.Earlier = nil // they belong to a deleted object
	}
	c := &patchChange{change: base, older: notesOf(current.Earlier), patches: map[string]notes{}, fromOfficial: current.FromOfficial}
	own := p.ownManagers(current.Manager, formerManager)
	if inputs == nil { // a replacement's fields are not this one's to undo
		own = named(current.Manager)
	}
	var recordKeys []fields.Path
	for _, record := range records {
		if own(fields.Applier(record.Manager)) {
			c.mergeOwnRecord(record)
			recordKeys = append(recordKeys, annotationPath(patchRecordKey(record.Manager)))
		} else {
			c.patches[record.Manager] = notesOf(record.Earlier)
		}
	}
	for _, record := range records {
		if theirs, another := c.patches[record.Manager]; hasInstance(live, record.Manager) {
			continue
		} else if another {
			c.reclaim(record.Manager, theirs)
		} else {
			c.reclaim(record.Manager, c.older)
		}
	}
	c.take(func(m fields.Manager) bool {
		return own(m) && (m == fields.Applier(m.Name) || parseManager(m.Name).owner != "")
	}, anyPath)
	if current.FromOfficial {
		c.take(func(m fields.Manager) bool { return m == fields.Applier(m.Name) && named(current.Predecessors...)(m) }, anyPath)
	}
	for _, key := range recordKeys {
		c.seize(key)
	}
	c.releaseUnwritten()
	c.reclaimUnowned()
	return c, recordKeys, nil
}

// withFormat1Sets keeps the behaviour of state format 1, in which a Patch only added members to an atomic set, until
// the program edits those members. Such a Patch has a note for each member, and none for the set.
func (p patch) withFormat1Sets(old *State, inputs value.Object) patch {
	noted := notesOf(old.Earlier)
	for _, leaf := range fields.Leaves(p.Node, inputs) {
		if !leaf.Node.IsAtomicSet() {
			continue
		}
		members := fields.Members(leaf.Path, leaf.Value)
		inside := slices.DeleteFunc(noted.sorted(), func(note Earlier) bool { return !fields.Under(note.path(), leaf.Path) })
		if len(inside) == 0 || len(inside) != len(members) || slices.ContainsFunc(members, func(member fields.Path) bool { return noted[keyOf(member)].Path == nil }) {
			continue
		}
		if held, _ := p.get(old.Live, leaf.Path); !diff.Equivalent(leaf.Node, leaf.Value, held) {
			p.Warn("this Patch only adds %s to %s, which was %s when last seen. Once you edit that list, the Patch sets it exactly",
				show(leaf.Value, false), fields.Describe(leaf.Path), show(held, false))
		}
		op := *p.Operation
		op.Node = op.Node.WithoutAtomicSets()
		return patch{&op}
	}
	return p
}

// Outdated is true also when this run has recreated the patched object, which then lacks the Patch's fields.
func (p patch) Outdated(old *State) (outdated bool) {
	p.withObject(old.ID, func(obj *sharedObject, _ *claim) { outdated = obj.created })
	return outdated || old.ofWholeObject() || terminating(old.Live) != nil
}

func (p patch) Lookup(ctx context.Context, id string) (*State, error) {
	state, err := object(p).Lookup(ctx, id)
	if state != nil {
		state.Inputs, state.Predecessors = IdentityOf(state.Live), nil
	}
	return state, err
}

func (p patch) Diff(old *State, inputs value.Object) []diff.Change {
	return p.withFormat1Sets(old, inputs).literalDiff(old, p.WithIgnoredFrom(old.Inputs, inputs))
}

// IdentityOf returns the fields that say which object obj is.
func IdentityOf(obj value.Object) value.Object {
	metadata := value.Object{}
	for _, key := range []string{"name", "namespace"} {
		if part := value.At[any](obj, "metadata", key); part != nil {
			metadata[key] = part
		}
	}
	return value.Object{"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}
}

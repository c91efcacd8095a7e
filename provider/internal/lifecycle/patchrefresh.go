package lifecycle

import (
	"context"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
)

func (p patch) Refresh(ctx context.Context, old *State) (*State, error) {
	t, live, err := p.observe(ctx, old.ID)
	if err != nil || live == nil || !old.describes(live) {
		return nil, err
	}
	p = p.withFormat1Sets(old, old.Inputs)
	r, err := p.newRefresh(t, old, p.declaredWithout(old.Inputs, providerAnnotations...), live)
	if err != nil {
		return nil, err
	}
	state := r.state()
	// A killed run has left the fields with a replacement or with another Patch. An update takes them back.
	state.Unfinished = state.Unfinished || old.replacedOn(live) || r.heldOnlyByOtherPatches()
	return state, nil
}

// heldOnlyByOtherPatches reports whether only other Patches own a declared field. Destroying them would undo it.
func (r *refresh) heldOnlyByOtherPatches() bool {
	records, _ := patchRecords(r.live) // The next write reports a damaged one.
	keepsIt := func(m fields.Manager) bool {
		return r.mine(m) || !slices.ContainsFunc(records, func(record *patchRecord) bool { return m == fields.Applier(record.Manager) })
	}
	return slices.ContainsFunc(fields.Leaves(r.Node, r.declared), func(leaf fields.Part) bool {
		owners := r.owners.Of(leaf.Path)
		if other := r.counterpart(leaf.Path); other != nil && len(owners) == 0 {
			owners = r.owners.Of(other)
		}
		return len(owners) > 0 && !slices.ContainsFunc(owners, keepsIt) && !fields.UnderAny(leaf.Path, r.ignored)
	})
}

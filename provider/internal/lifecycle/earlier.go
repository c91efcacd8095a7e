package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// recordEarlier notes what is in each place that the request writes. It also returns the older notes for places
// that the request has dropped.
func (c *change) recordEarlier(notes []Earlier) (kept, dropped []Earlier, err error) {
	older := map[string]Earlier{}
	for _, note := range notes {
		older[note.key()] = note
	}
	identity := IdentityOf(c.request)
	var unknown []string
	fields.Walk(c.Node, c.request, func(part fields.Part) bool {
		if err != nil || fields.Has(identity, part.Path) || !part.Leaf() && !fields.IsEntry(part.Path) {
			return true
		}
		var note Earlier
		if note, err = c.noteOf(part); err != nil {
			return false
		}
		mine := slices.Contains(c.owners.OfExactly(part.Path), c.me) || part.Leaf() && slices.Contains(c.owners.Of(part.Path), c.me)
		if first, noted := older[note.key()]; noted && mine {
			note = first
		} else if mine && len(note.Owners) == 0 {
			note.Value, unknown = "", append(unknown, fields.Describe(part.Path))
		}
		delete(older, note.key())
		kept = append(kept, note)
		return true
	})
	if unknown != nil {
		c.Warn("an earlier run patched %s and its earlier values are not known; destroying this Patch will unset them", strings.Join(unknown, ", "))
	}
	for _, note := range notes {
		if _, unused := older[note.key()]; unused {
			dropped = append(dropped, note)
		}
	}
	return kept, dropped, err
}

func (e Earlier) key() string { return strings.Join(e.Path, "\x00") }

func (c *change) noteOf(part fields.Part) (Earlier, error) {
	steps, err := fields.Marshal(part.Path)
	earlier, present := fields.Get(c.live, part.Path)
	if err != nil || !present {
		return Earlier{Path: steps}, err
	}
	if !part.Node.Atomic(earlier) {
		earlier = value.Object{} // only its being there is noted: each field has a note of its own
	}
	text, err := json.Marshal(earlier)
	return Earlier{Path: steps, Value: string(text), Owners: c.others(part.Path)}, err
}

// restore adds to the request the earlier value of each dropped field that nobody has changed or claimed since.
func (c *change) restore(dropped []Earlier) error {
	for _, note := range dropped {
		path, err := fields.Unmarshal(note.Path)
		if err != nil {
			return fmt.Errorf("reading a Patch's earlier values from the state: %w", err)
		}
		switch {
		case !slices.Contains(c.owners.Of(path), c.me):
		case fields.IsEntry(path):
			if note.Value == "" {
				c.removeEntry(path)
			}
		case note.Value != "" && len(c.others(path)) == 0:
			var earlier any
			if err := json.Unmarshal([]byte(note.Value), &earlier); err != nil {
				return fmt.Errorf("reading the earlier value of %s from the state: %w", fields.Describe(path), err)
			}
			fields.Set(c.request, path, earlier)
		}
	}
	return nil
}

// handBack returns restored fields to their earlier managers, so that the Patch leaves no trace.
func (c *change) handBack(ctx context.Context, live, wanted value.Object, dropped []Earlier) (value.Object, error) {
	owners, err := c.target.owners(live)
	if err != nil {
		return nil, err
	}
	returned := owners.Revoke(c.me.Is, func(path fields.Path) bool { return !fields.Has(wanted, path) })
	for _, note := range dropped {
		root, err := fields.Unmarshal(note.Path)
		if err != nil {
			return nil, err
		}
		for _, path := range returned {
			if !fields.IsEntry(root) && fields.Under(path, root) {
				for _, owner := range note.Owners {
					owners.Grant(owner, path)
				}
			}
		}
	}
	if !owners.Edited() {
		return live, nil
	}
	return c.target.writeOwners(ctx, live, owners, c.me.Name)
}

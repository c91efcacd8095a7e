package lifecycle

import (
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// leaveIgnored keeps the live value at each path under ignoreChanges: by leaving the field out of the request if
// it is someone else's, and otherwise by sending that value.
func (c *change) leaveIgnored() {
	if len(c.Ignore) == 0 {
		return
	}
	live := value.Clone(c.live)
	var matches []fields.Match
	for _, pattern := range c.Ignore {
		matches = append(matches, fields.Select(c.Node, c.request, pattern)...)
	}
	identity := IdentityOf(c.request)
	for _, match := range slices.Backward(matches) {
		if !c.existsAround(match.Path) {
			continue
		}
		c.ignored = append(c.ignored, match.Path)
		switch current, present := fields.Get(live, match.Path); {
		case len(match.Unit) == len(match.Path):
			fields.Remove(c.request, match.Path)
			c.keepOwn(match.Path, live)
		case !present:
			fields.Remove(c.request, match.Path)
		case fields.Has(c.request, match.Unit):
			fields.Set(c.request, match.Path, current)
		}
	}
	for _, leaf := range fields.Leaves(c.Node, identity) {
		fields.Set(c.request, leaf.Path, leaf.Value)
	}
}

// existsAround reports whether the list entries on the way to path are live. A new entry has nothing to ignore.
func (c *change) existsAround(path fields.Path) bool {
	for i := range path {
		if path[i].FieldName == nil && !fields.Has(c.live, path[:i+1]) {
			return false
		}
	}
	return true
}

// keepOwn puts back into the request what we own under root, which the apply would otherwise prune.
func (c *change) keepOwn(root fields.Path, live value.Object) {
	if !slices.Contains(c.owners.Of(root), c.me) {
		return
	}
	for _, leaf := range fields.Leaves(c.Node, live) {
		if fields.Under(leaf.Path, root) && slices.Contains(c.owners.Of(leaf.Path), c.me) {
			fields.Set(c.request, leaf.Path, leaf.Value)
		}
	}
}

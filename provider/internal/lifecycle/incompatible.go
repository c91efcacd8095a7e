package lifecycle

import (
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// counterpart returns the path of the field that the one at path excludes, or nil.
func (op *Operation) counterpart(path fields.Path) fields.Path {
	if len(path) < 2 {
		return nil
	}
	parent := path[:len(path)-1]
	for _, pair := range op.Node.Traits().EitherOr {
		switch {
		case fields.Name(parent) != pair.Parent:
		case fields.Name(path) == pair.One:
			return fields.Child(parent, pair.Other)
		case fields.Name(path) == pair.Other:
			return fields.Child(parent, pair.One)
		}
	}
	return nil
}

// displaceIncompatible removes the live values that an apply would merge into an invalid object: other members of an
// atomic set, and the other field of an either-or pair. It returns a conflict if one of their managers does not yield
// and the change is not forced.
func (c *change) displaceIncompatible(yields func(manager fields.Manager, declared fields.Path) bool) error {
	var conflicts []conflict
	fields.Walk(c.Node, value.Clone(c.request), func(part fields.Part) bool {
		held := c.counterpart(part.Path)
		if current, present := c.get(c.live, part.Path); part.Node.IsAtomicSet() && present && !diff.Equivalent(part.Node, part.Value, current) {
			held = part.Path
		} else if held == nil || !c.has(c.live, held) || c.has(c.request, held) {
			return true
		}
		switch {
		case fields.UnderAny(held, c.ignored):
			c.remove(c.request, part.Path)
		case c.force || !slices.ContainsFunc(c.others(held), func(manager fields.Manager) bool { return !yields(manager, part.Path) }):
			c.displace(held)
		default:
			conflicts = append(conflicts, conflict{declared: part.Path, held: held})
		}
		return false
	})
	if conflicts != nil {
		return c.explain(conflicts)
	}
	return nil
}

func (c *change) displace(root fields.Path) {
	node := fields.NodeAt(c.Node, root)
	current, _ := c.get(c.live, root)
	switch {
	case node.IsAtomicSet():
		c.take(c.me.IsNot, under(root))
		c.owners.Grant(c.me, fields.Members(root, current)...)
	case len(c.others(root)) > 0 || !c.owns(root):
		c.seize(root)
	default: // the apply prunes it
		c.removed = append(c.removed, root)
	}
}

package lifecycle

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// restore adds to the request the earlier value of each dropped field that nobody has changed or claimed since, and
// gives up ownership of the others. It returns the notes that it acted on.
func (c *patchChange) restore(dropped notes) (restored []Earlier) {
	wanted := value.Clone(c.request)
	var ended []fields.Path
	for _, note := range dropped.sorted() {
		note = c.withoutEndedPatches(note)
		path := note.path()
		counterpart := c.counterpart(path)
		switch {
		case fields.NodeAt(c.Node, path).IsAtomicSet() && (!c.holds(path) || len(c.others(path)) > 0):
			c.owners.Revoke(c.me.Is, under(path)) // the apply would prune our members
		case !c.holds(path) || fields.UnderAny(path, ended):
		case fields.IsEntry(path) && note.Value == "" && !c.anotherPatchDeclares(path):
			c.removeEntry(path)
			ended = append(ended, path)
		case fields.IsEntry(path):
			c.set(c.request, path, c.entryOf(path)) // it stays, even if nobody else owns it
			restored = append(restored, note)
		case note.Value == "" || len(c.others(path)) > 0:
		case counterpart != nil && (len(c.others(counterpart)) > 0 || c.has(wanted, counterpart)):
		default:
			c.set(c.request, path, note.value())
			restored = append(restored, note)
			if counterpart != nil {
				ended = append(ended, path)
			}
			if counterpart != nil && c.owns(counterpart) {
				c.seize(counterpart) // with its defaults
			}
		}
	}
	return restored
}

// entryOf returns the request's entry at path, or one that has only its key.
func (c *patchChange) entryOf(path fields.Path) any {
	if entry, declared := c.get(c.request, path); declared {
		return entry
	}
	return fields.KeyOf(path[len(path)-1])
}

// anotherPatchDeclares reports whether a list entry would be valid with only another Patch's fields, as after a rename.
func (c *patchChange) anotherPatchDeclares(entry fields.Path) bool {
	required := fields.NodeAt(c.Node, entry).RequiredFields()
	for manager, theirs := range c.patches {
		lacks := func(name string) bool {
			return !slices.Contains(c.owners.Of(fields.Child(entry, name)), fields.Applier(manager))
		}
		if _, noted := theirs[keyOf(entry)]; noted && !slices.ContainsFunc(required, lacks) {
			return true
		}
	}
	return false
}

// releaseUnnoted gives up the fields that this Patch owns, no longer declares and has no note of. The apply would erase
// them, though they may have been someone else's.
func (c *patchChange) releaseUnnoted(recordKeys []fields.Path) {
	var noted []fields.Path
	for _, note := range c.older {
		if path := note.path(); !fields.IsEntry(path) || note.Value == "" {
			noted = append(noted, path)
		}
	}
	released := c.owners.Revoke(c.me.Is, func(path fields.Path) bool {
		_, hasNote := c.older[keyOf(path)]
		counterpart := c.counterpart(path)
		return !hasNote && !c.has(c.request, path) && c.has(c.live, path) && !fields.UnderAny(path, noted) && !fields.UnderAny(path, recordKeys) &&
			!fields.UnderAny(path, c.removed) && !c.declaresSetOf(path) && (counterpart == nil || !c.has(c.request, counterpart))
	})
	for _, path := range released {
		if current, _ := c.get(c.live, path); fields.NodeAt(c.Node, path).Atomic(current) && len(c.others(path)) == 0 {
			c.Warn("%s stays as it is: an interrupted run took ownership of it, and its earlier value is not known", fields.Describe(path))
		}
	}
}

func (c *patchChange) declaresSetOf(member fields.Path) bool {
	set := member[:len(member)-1]
	return fields.NodeAt(c.Node, set).IsAtomicSet() && c.has(c.request, set)
}

// reclaim gives a Patch its fields again after a restore from a backup, which keeps its record but loses managedFields.
func (c *patchChange) reclaim(manager string, theirs notes) {
	if len(c.owners.Managers()) == 0 { // as the server would, so that no apply prunes what is not the Patch's
		restorer := fields.Manager{Name: "before-first-apply", Operation: string(metav1.ManagedFieldsOperationUpdate)}
		fields.Walk(c.Node, c.live, func(part fields.Part) bool {
			if fields.Name(part.Path[:1]) != "metadata" || len(part.Path) > 2 {
				c.owners.Grant(restorer, part.Path)
			}
			return fields.Name(part.Path) != "managedFields"
		})
	}
	patch, isPatch := fields.Applier(manager), func(m fields.Manager) bool { return c.isAnotherPatch(m) || m == c.me }
	c.owners.Grant(patch, annotationPath(patchRecordKey(manager)))
	for _, note := range theirs {
		path := note.path()
		current, present := c.get(c.live, path)
		if !present || !fields.IsEntry(path) && note.Written != c.digestAt(c.live, path) {
			continue
		}
		if !fields.IsEntry(path) && (note.Value != jsonText(current) || note.Beneath != nil) {
			c.owners.Grant(patch, c.owners.Revoke(func(m fields.Manager) bool { return !isPatch(m) }, under(path))...)
		}
		if fields.IsEntry(path) && note.first().Value == "" {
			c.owners.Revoke(func(m fields.Manager) bool { return !isPatch(m) }, path.Equals)
		}
		if fields.NodeAt(c.Node, path).IsAtomicSet() {
			c.owners.Grant(patch, fields.Members(path, current)...)
		} else {
			c.owners.Grant(patch, path)
		}
	}
	for _, note := range theirs {
		for path, up := note.path(), 1; up <= note.first().AbsentParents && up < len(path); up++ {
			c.releaseContainers(path[:len(path)-up].Equals)
		}
	}
}

// releaseUnwritten gives up the field of an either-or pair that a killed run took from its manager and never displaced.
// It would pass for the Patch's own, and the notes from before someone set it would be put back.
func (c *patchChange) releaseUnwritten() {
	wrote := func(note Earlier) bool { return note.Written != "" && note.Written != c.digestAt(nil, note.path()) }
	for _, note := range c.older {
		taken := c.counterpart(note.path())
		if taken == nil || !wrote(note) || c.has(c.live, note.path()) {
			continue
		}
		current, _ := c.get(c.live, taken)
		// If it has its earlier value, a killed run put that back, and has yet to return it to its manager.
		if other := c.older[keyOf(taken)]; !wrote(other) && c.withoutEndedPatches(other).Value != jsonText(current) {
			c.owners.Revoke(c.me.Is, under(taken))
		}
	}
}

// reclaimUnowned takes back this Patch's values that have no manager, as after a killed run of another Patch took them.
func (c *patchChange) reclaimUnowned() {
	for _, note := range c.older {
		path := note.path()
		current, present := c.get(c.live, path)
		if !present || fields.IsEntry(path) || len(c.owners.Of(path)) > 0 || note.Written != c.digestAt(c.live, path) {
			continue
		}
		if node := fields.NodeAt(c.Node, path); node.IsAtomicSet() {
			c.owners.Grant(c.me, fields.Members(path, current)...)
		} else if node.Atomic(current) {
			c.owners.Grant(c.me, path)
		}
	}
}

// returnOwnership returns restored fields to their earlier managers, so that the Patch leaves no trace.
func (c *patchChange) returnOwnership(ctx context.Context, live, wanted value.Object, restored []Earlier) (value.Object, error) {
	owners, err := c.target.owners(live)
	if err != nil {
		return nil, err
	}
	returned := owners.Revoke(c.me.Is, func(path fields.Path) bool { return !c.has(wanted, path) })
	for _, note := range restored {
		if root := note.path(); !fields.IsEntry(root) {
			for _, owner := range note.Owners {
				owners.Grant(owner, slices.DeleteFunc(slices.Clone(returned), func(path fields.Path) bool { return !fields.Under(path, root) })...)
			}
		}
	}
	if !owners.Edited() {
		return live, nil
	}
	return c.target.writeOwners(ctx, live, owners, c.me.Name)
}

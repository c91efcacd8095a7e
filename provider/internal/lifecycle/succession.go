package lifecycle

import (
	"context"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// An import or a replacement can leave two whole-object resources with one object. The managers' roles record
// which wrote it last, so that deleting the other leaves it.

// roleOn returns the role in which a whole-object resource writes live.
func (s *State) roleOn(live value.Object) string {
	if parseManager(s.Manager).role == lastWriterRole || s.importedFromK8spolicy() || hasManager(live, func(m managerName) bool { return m.role == lastWriterRole }) {
		return lastWriterRole
	}
	return ""
}

// importedFromK8spolicy reports whether the object was imported from another resource of this provider.
func (s *State) importedFromK8spolicy() bool {
	return slices.ContainsFunc(s.Predecessors, func(name string) bool { return parseManager(name).mayManageWholeObject() })
}

// demoteLastWriters moves any other manager from lastWriterRole to formerRole. It keeps its fields.
func (c *change) demoteLastWriters() {
	for _, manager := range c.owners.Managers() {
		if parseManager(manager.Name).role == lastWriterRole && manager != c.me && parseManager(c.me.Name).role == lastWriterRole {
			demote(c.owners, manager)
		}
	}
}

func demote(owners *fields.Owners, manager fields.Manager) {
	owners.Grant(fields.Applier(instanceOf(manager.Name)+formerRole), owners.Revoke(manager.Is, anyPath)...)
}

// successorOn returns the manager of the whole-object resource that has written live since this one did, or "".
func (s *State) successorOn(live value.Object) string {
	mine := parseManager(s.Manager)
	for _, name := range fields.Names(live) {
		other, precededUs := parseManager(name), slices.Contains(s.Predecessors, name)
		switch {
		case !other.mayManageWholeObject() || other.instance == mine.instance:
		case other.role == lastWriterRole && (s.Manager != "" || !precededUs):
			return name
		case other.role == "" && mine.owner != "" && !precededUs && !hasInstance(live, s.Manager):
			return name // it has taken every field, as a replacement does
		}
	}
	return ""
}

// disown marks an item that its List leaves in place, so that the List does not take it for a killed run's work.
func (o object) disown(ctx context.Context, old *State) error {
	if o.listInstance == "" || instanceOf(old.Manager) != o.listInstance {
		return nil
	}
	_, err := o.retryIfStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		owners, err := t.owners(live)
		if err != nil {
			return nil, err
		}
		for _, manager := range owners.Managers() {
			if name := parseManager(manager.Name); name.instance == o.listInstance && name.role != formerRole {
				demote(owners, manager)
			}
		}
		if owners.Edited() {
			_, err = t.writeOwners(ctx, live, owners, old.Manager)
		}
		return nil, err
	})
	return err
}

package lifecycle

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// OwnerOf names a resource in a way that no other stack's does, since a provider's ID is random.
func OwnerOf(providerID, urn string) string {
	return fmt.Sprintf("k8spolicy-%.6x", sha256.Sum256([]byte(providerID+" "+urn)))
}

// The roles that end a generated manager's name. One with no role created the object, or is a Patch in state of format 1.
const (
	patchRole = "-patch"
	// lastWriterRole marks the last of several whole-object resources to have written the object. There is at most one.
	lastWriterRole = "-heir"
	// formerRole marks a whole-object resource that has lost the object, or has left it in place.
	formerRole = "-former"
)

// managerName is a generated manager's name in parts. For any other name they are all empty.
type managerName struct {
	// owner is from [OwnerOf], and stays when the resource is replaced. instance is owner plus a random part, which a
	// replacement changes.
	owner, instance, role string
}

var generatedManager = regexp.MustCompile(`^((k8spolicy-[0-9a-f]{12})-[a-z2-7]{6})(-patch|-heir|-former)?$`)

func parseManager(name string) managerName {
	if match := generatedManager.FindStringSubmatch(name); match != nil {
		return managerName{owner: match[2], instance: match[1], role: match[3]}
	}
	return managerName{}
}

// mayManageWholeObject reports whether the name may be that of a resource that manages the whole object.
func (m managerName) mayManageWholeObject() bool { return m.owner != "" && m.role != patchRole }

// instanceOf returns what stays of a manager's name when its role changes.
func instanceOf(name string) string { return cmp.Or(parseManager(name).instance, name) }

func (op *Operation) newInstance() string { return op.Owner + "-" + strings.ToLower(rand.Text()[:6]) }

// managerFor returns the manager to write as: the annotation's, else the current or a new one in the given role.
func (op *Operation) managerFor(inputs value.Object, current, role string) string {
	if chosen := value.Annotation(inputs, settings.PatchFieldManager); chosen != "" {
		return chosen
	}
	return cmp.Or(parseManager(current).instance, op.listInstance, op.newInstance()) + role
}

// ownManagers matches the managers that this resource has written as: those named, and those of its other runs.
func (op *Operation) ownManagers(names ...string) func(fields.Manager) bool {
	owners := []string{op.Owner}
	for _, name := range names {
		owners = append(owners, parseManager(name).owner)
	}
	return func(manager fields.Manager) bool {
		if owner := parseManager(manager.Name).owner; owner != "" {
			return slices.Contains(owners, owner)
		}
		return manager == fields.Applier(manager.Name) && slices.Contains(names, manager.Name)
	}
}

// hasManager reports whether any manager of live matches.
func hasManager(live value.Object, matches func(name managerName) bool) bool {
	return slices.ContainsFunc(fields.Names(live), func(name string) bool { return matches(parseManager(name)) })
}

func hasInstance(live value.Object, manager string) bool {
	return slices.ContainsFunc(fields.Names(live), func(name string) bool { return instanceOf(name) == instanceOf(manager) })
}

// describes reports whether live is the object that the state is about, and not a later one of the same name.
func (s *State) describes(live value.Object) bool {
	if s.uid() == value.At[string](live, "metadata", "uid") {
		return true
	}
	// The answer to a create was lost, or a backup was restored.
	return s.Manager != "" && (value.Annotation(live, patchRecordKey(s.Manager)) != "" ||
		(s.uid() == "" || parseManager(s.Manager).owner != "") && hasInstance(live, s.Manager))
}

// named matches managers by name, in any role.
func named(names ...string) func(fields.Manager) bool {
	return func(manager fields.Manager) bool {
		return slices.ContainsFunc(names, func(name string) bool { return instanceOf(name) == instanceOf(manager.Name) })
	}
}

func anyPath(fields.Path) bool { return true }

func under(root fields.Path) func(fields.Path) bool {
	return func(path fields.Path) bool { return fields.Under(path, root) }
}

// listManagers names managers for a message, and a Patch by its resource.
func listManagers(live value.Object, managers []fields.Manager) string {
	var names []string
	for _, manager := range managers {
		if record, _ := patchRecordOf(live, manager.Name); record != nil {
			names = append(names, "the Patch "+record.Resource)
		} else {
			names = append(names, fmt.Sprintf("%q", manager.Name))
		}
	}
	if names == nil {
		return "an unrecorded manager"
	}
	return strings.Join(slices.Compact(names), " and ")
}

package lifecycle

import (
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

var generatedManager = regexp.MustCompile(`^(k8spolicy-[0-9a-f]{12})-[a-z2-7]{6}$`)

// ownerIn returns the owner in a generated manager's name, or "" for any other name.
func ownerIn(manager string) string {
	if match := generatedManager.FindStringSubmatch(manager); match != nil {
		return match[1]
	}
	return ""
}

// managerFor returns the manager to write as: the annotation's, else the current one, else a new one.
func (op *Operation) managerFor(inputs value.Object, current string) string {
	if chosen := value.Annotation(inputs, settings.PatchFieldManager); chosen != "" {
		return chosen
	}
	if ownerIn(current) != "" {
		return current
	}
	return op.Owner + "-" + strings.ToLower(rand.Text()[:6])
}

// managersOwnedBy returns the managers of live that some run of one resource generated.
func managersOwnedBy(owner string, live value.Object) []string {
	return slices.DeleteFunc(fields.Names(live), func(name string) bool { return owner == "" || ownerIn(name) != owner })
}

// describes reports whether live is the object that the state is about, and not a later one of the same name.
func (s *State) describes(live value.Object) bool {
	if s.uid() == value.At[string](live, "metadata", "uid") {
		return true
	}
	// The answer to a create was lost, or a backup was restored.
	return (s.uid() == "" || ownerIn(s.Manager) != "") && slices.Contains(fields.Names(live), s.Manager)
}

// supersededOn reports whether a replacement of this resource has taken the object over.
func (s *State) supersededOn(live value.Object) bool {
	kin := managersOwnedBy(ownerIn(s.Manager), live)
	return len(kin) > 0 && !slices.Contains(kin, s.Manager)
}

func named(names ...string) func(fields.Manager) bool {
	return func(manager fields.Manager) bool { return slices.Contains(names, manager.Name) }
}

func anyPath(fields.Path) bool { return true }

func listManagers(managers []fields.Manager) string {
	var names []string
	for _, manager := range managers {
		names = append(names, fmt.Sprintf("%q", manager.Name))
	}
	if names == nil {
		return "an unrecorded manager"
	}
	return strings.Join(slices.Compact(names), " and ")
}

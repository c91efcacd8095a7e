package lifecycle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
)

// conflict is a declared field that other managers hold with another value.
type conflict struct {
	// declared is the field of the request. held is the same, or the field that excludes it.
	declared, held fields.Path
	// reported are the server's words, for a path that managedFields do not have in this API version.
	reported string
}

func (c *change) conflictsIn(err error) []conflict {
	var conflicts []conflict
	var paths map[string]fields.Path
	for _, cause := range cluster.Causes(err) {
		if cause.Type != metav1.CauseTypeFieldManagerConflict {
			continue
		}
		if paths == nil {
			paths = c.managedPaths()
		}
		path := paths[cause.Field]
		conflicts = append(conflicts, conflict{path, path, strings.TrimPrefix(cause.Field, ".") + ": " + cause.Message})
	}
	return conflicts
}

// managedPaths returns the paths that have a manager in the cluster, by the server's spelling of them.
func (c *change) managedPaths() map[string]fields.Path {
	paths := map[string]fields.Path{}
	owners, _ := c.target.owners(c.live) // newChange has read them once
	for _, manager := range owners.Of(nil) {
		for _, path := range owners.Paths(manager) {
			paths[path.String()] = path
		}
	}
	return paths
}

// stillOwned returns the conflicts that remain once ownership is as edited.
func (c *change) stillOwned(conflicts []conflict) []conflict {
	return slices.DeleteFunc(conflicts, func(found conflict) bool {
		return found.held == nil || !slices.ContainsFunc(c.owners.OfExactly(found.held), c.me.IsNot)
	})
}

// explain turns conflicts into an error that shows both values and what the user can do.
func (c *change) explain(conflicts []conflict) error {
	var text strings.Builder
	var patterns []string
	var managers []fields.Manager
	secret := c.secretsIn(c.live, c.request)
	text.WriteString("other managers own fields that this change sets:\n")
	for _, found := range conflicts {
		if found.declared == nil {
			fmt.Fprintf(&text, "  %s\n", found.reported)
			continue
		}
		hidden := secret(found.declared) || secret(found.held)
		want, _ := c.get(c.request, found.declared)
		have, _ := c.get(c.live, found.held)
		theirs := show(have, hidden)
		if !found.held.Equals(found.declared) {
			theirs = fields.Name(found.held) + " in its place, to " + theirs
		}
		fmt.Fprintf(&text, "  %s: the program has %s, and %s set %s\n", fields.Describe(found.declared), show(want, hidden), listManagers(c.live, c.others(found.held)), theirs)
		patterns, managers = append(patterns, fields.Pattern(found.declared)), append(managers, c.others(found.held)...)
	}
	text.WriteString(c.adviceOn(managers))
	fmt.Fprintf(&text, "To leave the fields to their owners, remove them from the program, or set the annotation %s to '%s' (ignoreChanges works too, but by list position). "+
		"To take them, set the annotation %s to \"true\", or the config enablePatchForce.", settings.Ignore, strings.Join(patterns, ", "), settings.PatchForce)
	return errors.New(text.String())
}

// adviceOn returns the advice that is particular to some managers.
func (c *change) adviceOn(managers []fields.Manager) string {
	var lines []string
	for _, manager := range managers {
		if record, _ := patchRecordOf(c.live, manager.Name); record != nil {
			lines = append(lines, fmt.Sprintf("If that Patch is no longer wanted, remove it first, in its stack: pulumi destroy --target '%s'. "+
				"If it is this resource under an earlier name, give this one an alias.\n", record.Resource))
		} else if name := parseManager(manager.Name); name.owner != "" && name.role == "" {
			lines = append(lines, fmt.Sprintf("%q is another k8spolicy resource. If it is a Patch that is no longer wanted, remove it first with pulumi destroy --target.\n", manager.Name))
		} else if manager.Name == aksEnforcer {
			lines = append(lines, aksAdvice+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

const (
	aksEnforcer = "admissionsenforcer"
	aksAdvice   = "AKS's admissions enforcer adds to each namespaceSelector again after every change. " +
		"To stop it, set the annotation admissions.enforcer/disabled to \"true\" and take the field once."
)

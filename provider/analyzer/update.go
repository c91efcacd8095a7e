package analyzer

import (
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// untyped finds list entries by the keys that managedFields give, since the pack has no model of others' kinds.
var untyped shape.Node

// updated returns what an apply of the object makes of its stored form: others' fields stay, and those that the
// program no longer sets go.
func (o *object) updated(catalog *admission.Catalog) value.Object {
	base := value.Clone(o.stored)
	if owners, err := fields.OwnersOf(o.stored, o.kind().GroupVersion().String()); err == nil {
		manager := o.manager(owners)
		for _, path := range owners.Paths(manager) {
			if !fields.Has(untyped, o.fields, path) && !slices.ContainsFunc(owners.Of(path), manager.IsNot) {
				fields.Remove(untyped, base, path)
			}
		}
	}
	return merge(catalog, base, o.fields)
}

// manager returns the field manager that the resource applies as. Both providers make up its name, so of the
// managers with such a name it is the one that has most of the object's fields.
func (o *object) manager(owners *fields.Owners) (manager fields.Manager) {
	if chosen := value.Annotation(o.fields, settings.PatchFieldManager); chosen != "" {
		return fields.Applier(chosen)
	}
	most := 0
	for _, name := range fields.Names(o.stored) {
		if !strings.HasPrefix(name, "pulumi-kubernetes") && !strings.HasPrefix(name, packName+"-") {
			continue
		}
		shared := slices.DeleteFunc(owners.Paths(fields.Applier(name)), func(path fields.Path) bool { return !fields.Has(untyped, o.fields, path) })
		if len(shared) > most {
			manager, most = fields.Applier(name), len(shared)
		}
	}
	return manager
}

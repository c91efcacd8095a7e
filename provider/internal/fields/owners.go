package fields

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Manager is a writer of an object. The server tells one that applies from one of the same name that updates.
type Manager struct {
	Name      string `json:"name"`
	Operation string `json:"operation"`
}

// Applier returns the manager that server-side apply records under a name.
func Applier(name string) Manager {
	return Manager{name, string(metav1.ManagedFieldsOperationApply)}
}

// Is reports whether other is this manager.
func (m Manager) Is(other Manager) bool { return m == other }

// IsNot reports whether other is another manager.
func (m Manager) IsNot(other Manager) bool { return m != other }

// Owners is an object's managedFields, open for editing.
type Owners struct {
	apiVersion string
	entries    []*entry
	edited     bool
}

type entry struct {
	metav1.ManagedFieldsEntry
	set *fieldpath.Set
}

func (e *entry) manager() Manager { return Manager{e.Manager, string(e.Operation)} }

// OwnersOf reads the managedFields of an object that the server returned in apiVersion.
func OwnersOf(live value.Object, apiVersion string) (*Owners, error) {
	data, err := json.Marshal(value.At[any](live, "metadata", "managedFields"))
	if err != nil {
		return nil, err
	}
	var managed []metav1.ManagedFieldsEntry
	if err := json.Unmarshal(data, &managed); err != nil {
		return nil, fmt.Errorf("reading managedFields: %w", err)
	}
	owners := &Owners{apiVersion: apiVersion}
	for _, item := range managed {
		set := fieldpath.NewSet()
		if item.FieldsV1 != nil {
			if err := set.FromJSON(bytes.NewReader(item.FieldsV1.GetRawBytes())); err != nil {
				return nil, fmt.Errorf("reading the fields of manager %q: %w", item.Manager, err)
			}
		}
		owners.entries = append(owners.entries, &entry{item, set})
	}
	return owners, nil
}

// Names returns the name of each manager of an object, without reading its fields.
func Names(live value.Object) []string {
	var names []string
	for _, item := range value.At[[]any](live, "metadata", "managedFields") {
		names = append(names, value.At[string](item, "manager"))
	}
	return names
}

// Of returns the managers of root, or of anything inside it.
func (o *Owners) Of(root Path) []Manager {
	var managers []Manager
	for _, e := range o.entries {
		inside := e.set
		for _, step := range root {
			inside = inside.WithPrefix(step)
		}
		if e.set.Has(root) || !inside.Empty() {
			managers = append(managers, e.manager())
		}
	}
	return managers
}

// OfExactly returns the managers of path itself.
func (o *Owners) OfExactly(path Path) []Manager {
	var managers []Manager
	for _, e := range o.entries {
		if e.set.Has(path) {
			managers = append(managers, e.manager())
		}
	}
	return managers
}

// Paths returns all that a manager owns.
func (o *Owners) Paths(manager Manager) []Path {
	var paths []Path
	for _, e := range o.entries {
		if e.manager() == manager {
			e.set.Iterate(func(path Path) { paths = append(paths, path.Copy()) })
		}
	}
	return paths
}

// Revoke takes the chosen paths from the chosen managers, and returns those paths.
func (o *Owners) Revoke(from func(Manager) bool, chosen func(Path) bool) []Path {
	var revoked []Path
	for _, e := range o.entries {
		if e.Subresource != "" || !from(e.manager()) {
			continue
		}
		kept := fieldpath.NewSet()
		for path := range e.set.All() {
			if chosen(path) {
				revoked = append(revoked, path.Copy())
			} else {
				kept.Insert(path.Copy())
			}
		}
		e.set = kept
	}
	o.edited = o.edited || len(revoked) > 0
	return revoked
}

// Grant gives paths to a manager.
func (o *Owners) Grant(to Manager, paths ...Path) {
	if len(paths) == 0 {
		return
	}
	i := slices.IndexFunc(o.entries, func(e *entry) bool { return e.manager() == to && e.Subresource == "" })
	if i < 0 {
		now := metav1.Now()
		i = len(o.entries)
		o.entries = append(o.entries, &entry{metav1.ManagedFieldsEntry{
			Manager: to.Name, Operation: metav1.ManagedFieldsOperationType(to.Operation),
			APIVersion: o.apiVersion, Time: &now, FieldsType: "FieldsV1",
		}, fieldpath.NewSet()})
	}
	for _, path := range paths {
		if set := o.entries[i].set; !set.Has(path) {
			set.Insert(path)
			o.edited = true
		}
	}
}

// Managers returns every manager of the object itself, and none of a subresource.
func (o *Owners) Managers() []Manager {
	var managers []Manager
	for _, e := range o.entries {
		if e.Subresource == "" && !e.set.Empty() {
			managers = append(managers, e.manager())
		}
	}
	return managers
}

// Relabel sets a manager's apiVersion to the one that the object was read in, and reports whether that changed it.
func (o *Owners) Relabel(manager Manager) bool {
	changed := false
	for _, e := range o.entries {
		if e.manager() == manager && e.APIVersion != o.apiVersion {
			e.APIVersion, changed, o.edited = o.apiVersion, true, true
		}
	}
	return changed
}

// Edited reports whether ownership differs from what the server holds.
func (o *Owners) Edited() bool { return o.edited }

// ManagedFields returns the value to write back.
func (o *Owners) ManagedFields() ([]metav1.ManagedFieldsEntry, error) {
	var managed []metav1.ManagedFieldsEntry
	for _, e := range o.entries {
		if e.set.Empty() {
			continue
		}
		raw, err := e.set.ToJSON()
		if err != nil {
			return nil, err
		}
		item := e.ManagedFieldsEntry
		item.FieldsV1 = metav1.NewFieldsV1(string(raw))
		managed = append(managed, item)
	}
	if managed == nil {
		// The server ignores an empty list; one empty entry clears it.
		return []metav1.ManagedFieldsEntry{{}}, nil
	}
	return managed, nil
}

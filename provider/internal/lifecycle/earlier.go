package lifecycle

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Earlier records what one field held before a Patch wrote it, so that the Patch can put that back. The rest of this
// package calls it a note.
type Earlier struct {
	Path []string `json:"path"`
	// Value is JSON text, and is empty if there was no value. For a list entry it is "{}": each field has its own note.
	Value  string           `json:"value,omitempty"`
	Owners []fields.Manager `json:"owners,omitempty"`
	// Beneath is set if Owners are other Patches. It is their own note for this field, and is what gets put back once
	// they no longer declare the field.
	Beneath *Earlier `json:"beneath,omitempty"`
	// Written is a digest of the value that the Patch wrote. It identifies the Patch's field after a restore from a
	// backup, which loses managedFields.
	Written string `json:"written,omitempty"`
	Secret  bool   `json:"secret,omitempty"`
	// AbsentParents counts the enclosing objects that were absent too. It is needed only after such a restore.
	AbsentParents int `json:"absentParents,omitempty"`
}

func (e Earlier) key() string { return strings.Join(e.Path, "\x00") }

func (e Earlier) path() fields.Path {
	path, _ := fields.Unmarshal(e.Path) // [Earlier.damaged] checked it when the note was read
	return path
}

func (e Earlier) value() (v any) {
	_ = json.Unmarshal([]byte(e.Value), &v) // as in path
	return v
}

// first returns the note of what was there before any Patch.
func (e Earlier) first() Earlier {
	if e.Beneath == nil {
		return e
	}
	return e.Beneath.first()
}

func (e Earlier) damaged() bool {
	return len(e.path()) == 0 || e.Value != "" && json.Unmarshal([]byte(e.Value), new(any)) != nil || e.Beneath != nil && e.Beneath.damaged()
}

// notes are one Patch's, by their key.
type notes map[string]Earlier

func notesOf(lists ...[]Earlier) notes {
	byKey := notes{}
	for _, note := range slices.Concat(lists...) {
		byKey[note.key()] = note
	}
	return byKey
}

// sorted puts each note before those inside it.
func (n notes) sorted() []Earlier {
	return slices.SortedFunc(maps.Values(n), func(a, b Earlier) int { return slices.Compare(a.Path, b.Path) })
}

// patchChange is a change that also keeps a Patch's notes.
type patchChange struct {
	*change
	// older are the notes before this change, and patches those of every other Patch, by its manager.
	older   notes
	patches map[string]notes
	// fromOfficial is set when the Patch takes over the fields of the official provider's, which kept no notes.
	fromOfficial bool
}

// mergeOwnRecord lays the notes of this Patch's record over those from its state.
func (c *patchChange) mergeOwnRecord(record *patchRecord) {
	for _, note := range record.Earlier {
		counterpart := c.counterpart(note.path())
		if counterpart == nil || note.first().Value == "" {
			continue
		}
		// Only one field of an either-or pair can have had a value, so the other was absent. The record has a note that
		// says so, unless that field is secret.
		absence := Earlier{Path: fields.Marshal(counterpart), Secret: true}
		if !slices.ContainsFunc(record.Secret, func(path []string) bool { return slices.Equal(path, absence.Path) }) {
			delete(c.older, absence.key())
		} else if stored, noted := c.older[absence.key()]; !noted || stored.first().Value != "" {
			c.older[absence.key()] = absence
		}
	}
	c.older = notesOf(c.older.sorted(), record.Earlier)
}

// holds reports whether this Patch is responsible for the value at path, or for its absence because the Patch set the
// other field of an either-or pair.
func (c *patchChange) holds(path fields.Path) bool {
	if fields.IsEntry(path) {
		return slices.Contains(c.owners.OfExactly(path), c.me)
	}
	if note := c.older[keyOf(path)]; note.Written != "" && fields.NodeAt(c.Node, path).IsAtomicSet() && note.Written != c.digestAt(c.live, path) {
		return false // someone removed a member, which leaves the others' ownership as it was
	}
	counterpart := c.counterpart(path)
	return c.owns(path) || counterpart != nil && !c.has(c.live, path) && c.owns(counterpart)
}

// recordEarlier notes what is in each place that the request writes or displaces. It also returns the older notes
// for places that the request has dropped.
func (c *patchChange) recordEarlier(secret func(fields.Path) bool) (kept, dropped notes) {
	kept, dropped = notes{}, maps.Clone(c.older)
	identity, effective := IdentityOf(c.request), c.Node.Defaulted(c.request)
	var unknown []string
	keep := func(path fields.Path, note Earlier) {
		note.Written, note.Secret = c.digestAt(effective, path), note.Secret || !fields.IsEntry(path) && secret(path)
		kept[note.key()] = c.withoutEndedPatches(note)
		delete(dropped, note.key())
	}
	fields.Walk(c.Node, c.request, func(part fields.Part) bool {
		if displaced := c.counterpart(part.Path); displaced != nil && !c.has(c.request, displaced) {
			for _, path := range []fields.Path{displaced, part.Path} {
				if note, noted := c.older[keyOf(path)]; noted && c.holds(path) {
					keep(path, note)
				} else if path.Equals(displaced) && c.has(c.live, path) {
					keep(path, c.noteCurrentValue(path, dropped))
				} else if path.Equals(displaced) { // another Patch may have displaced it, and may end first
					if note := c.noteAbsence(path, c.live); note.Beneath != nil {
						keep(path, note)
					}
				} else if !part.Leaf() && !c.has(c.live, path) { // the fields in it have notes too, but it comes and goes whole
					keep(path, c.noteAbsence(path, c.live))
				} else if note := c.withBeneath(Earlier{Path: fields.Marshal(path), Owners: c.authors(path)}); !part.Leaf() && note.Beneath != nil {
					keep(path, note)
				}
			}
			// Nothing may be put back inside what the request displaces.
			maps.DeleteFunc(dropped, func(_ string, inner Earlier) bool { return fields.Under(inner.path(), displaced) })
		}
		if c.has(identity, part.Path) || !part.Leaf() && !fields.IsEntry(part.Path) {
			return true
		}
		note, noted := c.older[keyOf(part.Path)]
		if !noted || !c.holds(part.Path) {
			note = c.noteCurrentValue(part.Path, dropped)
			want, _ := c.get(effective, part.Path)
			have, _ := c.get(c.live, part.Path)
			if c.holds(part.Path) && len(note.Owners) == 0 && note.Value == jsonText(have) && diff.Equivalent(part.Node, want, have) {
				note.Value, unknown = "", append(unknown, fields.Describe(part.Path))
			} else if c.holds(part.Path) && len(note.Owners) == 0 && fields.IsEntry(part.Path) && c.fromOfficial {
				note.Value = ""
			}
		}
		keep(part.Path, note)
		return true
	})
	if unknown != nil {
		c.Warn("an earlier run patched %s and its earlier values are not known; destroying this Patch will unset them", strings.Join(unknown, ", "))
	}
	return kept, dropped
}

func (c *patchChange) isAnotherPatch(manager fields.Manager) bool {
	return c.patches[manager.Name] != nil
}

// digestAt returns what [Earlier.Written] holds for a value of obj.
func (c *patchChange) digestAt(obj value.Object, path fields.Path) string {
	v, _ := c.get(obj, path)
	if node := fields.NodeAt(c.Node, path); node.IsAtomicSet() {
		v = node.Index(v) // its order means nothing
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(jsonText(v))))
}

func keyOf(path fields.Path) string { return Earlier{Path: fields.Marshal(path)}.key() }

// noteCurrentValue returns a note of what is at path now, without this Patch's own changes inside it. It removes the
// notes of those changes from inner.
func (c *patchChange) noteCurrentValue(path fields.Path, inner notes) Earlier {
	note, before := Earlier{Path: fields.Marshal(path), Owners: c.authors(path)}, c.live
	if node := fields.NodeAt(c.Node, path); node.IsAtomicSet() || c.counterpart(path) != nil {
		before = c.withoutOwnChanges(path, inner)
	}
	earlier, present := c.get(before, path)
	if !present {
		return c.noteAbsence(path, before)
	}
	if !fields.NodeAt(c.Node, path).Atomic(earlier) && c.counterpart(path) == nil {
		earlier = value.Object{}
	}
	note.Value = jsonText(earlier)
	return c.withBeneath(note)
}

// noteAbsence notes that obj has nothing at path. Patches that hold the field's counterpart may have displaced a value.
func (c *patchChange) noteAbsence(path fields.Path, obj value.Object) Earlier {
	note := Earlier{Path: fields.Marshal(path)}
	if counterpart := c.counterpart(path); counterpart != nil {
		if layered := c.withBeneath(Earlier{Path: note.Path, Owners: c.authors(counterpart)}); layered.Beneath != nil {
			return layered
		}
	}
	for parent := path[:len(path)-1]; len(parent) > 0 && !c.has(obj, parent); parent = parent[:len(parent)-1] {
		note.AbsentParents++
	}
	return note
}

// authors returns the other managers of a value. If it has none because a killed run took it from another Patch, that
// Patch is recognised by the digest in its note.
func (c *patchChange) authors(path fields.Path) []fields.Manager {
	authors := slices.DeleteFunc(c.others(path), func(m fields.Manager) bool { // as in holds
		written := c.patches[m.Name][keyOf(path)].Written
		return written != "" && fields.NodeAt(c.Node, path).IsAtomicSet() && written != c.digestAt(c.live, path)
	})
	if len(authors) > 0 || !c.has(c.live, path) {
		return authors
	}
	for _, manager := range slices.Sorted(maps.Keys(c.patches)) {
		if c.patches[manager][keyOf(path)].Written == c.digestAt(c.live, path) {
			authors = append(authors, fields.Applier(manager))
		}
	}
	return authors
}

// withBeneath sets [Earlier.Beneath] if the note's owners are all Patches. If any other manager owns the value too, the
// Patches are dropped from Owners, since they may be gone by the time that the value is put back.
func (c *patchChange) withBeneath(note Earlier) Earlier {
	if lasting := slices.DeleteFunc(slices.Clone(note.Owners), c.isAnotherPatch); len(lasting) > 0 {
		note.Owners = lasting
	}
	for _, owner := range note.Owners {
		theirs, isPatch := c.patches[owner.Name][note.key()]
		if !isPatch {
			note.Beneath = nil
			break
		}
		note.Beneath = &theirs
	}
	return note
}

// withoutOwnChanges returns the object without this Patch's changes inside root, and deletes their notes.
func (c *patchChange) withoutOwnChanges(root fields.Path, inner notes) value.Object {
	undone, onlyAdded, changed := value.Clone(c.live), true, false
	for key, note := range inner {
		if path := note.path(); len(path) > len(root) && fields.Under(path, root) && c.holds(path) {
			if changed, onlyAdded = true, onlyAdded && note.Value == ""; note.Value == "" {
				c.remove(undone, path)
			} else {
				c.set(undone, path, note.value())
			}
			delete(inner, key)
		}
	}
	if changed && onlyAdded && len(c.others(root)) == 0 {
		c.remove(undone, root) // only its defaults are left
	}
	return undone
}

// withoutEndedPatches drops the layers of a note (see [Earlier.Beneath]) whose Patches no longer declare the field.
// That includes a layer of this Patch's own that it got back inside another Patch's note.
func (c *patchChange) withoutEndedPatches(note Earlier) Earlier {
	if note.Beneath == nil {
		return note
	}
	beneath := c.withoutEndedPatches(*note.Beneath)
	note.Beneath = &beneath
	note.Owners = slices.DeleteFunc(slices.Clone(note.Owners), func(owner fields.Manager) bool {
		_, declares := c.patches[owner.Name][note.key()]
		return !declares
	})
	if len(note.Owners) == 0 {
		note.Value, note.Owners, note.Beneath, note.AbsentParents = beneath.Value, beneath.Owners, beneath.Beneath, beneath.AbsentParents
	}
	return note
}

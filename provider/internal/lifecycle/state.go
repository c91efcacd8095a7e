package lifecycle

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/patch"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const (
	// RecordKey is the output that holds a [Record].
	RecordKey = "__k8spolicy"
	// ReportedKey is an output of previews alone. It lists the findings that the provider has printed, for the policy pack
	// not to repeat. The engine shows a pack no key that starts with two underscores.
	ReportedKey = "_k8spolicyReported"
	// ImportedKey is an input that only an import returns. Check drops it, so the state has it until Pulumi stores a
	// program's inputs in place of the import's.
	ImportedKey = "__imported"
	// recordFormat rises when an older provider would misread a record.
	recordFormat = 2
)

// State is what Pulumi stores for a resource.
type State struct {
	ID     string
	Inputs value.Object
	// Live is the object as last seen, without its managedFields and the records of Patches.
	Live value.Object
	Record
	// InputsTrimmed is set when [Operation.ForgetUndeclared] has dropped some inputs. Only an update can store that.
	InputsTrimmed bool
	// replaced is the state of the resource whose object a replacement takes over.
	replaced *State
}

// Record is what the provider must remember beyond the object itself.
type Record struct {
	Format  int               `json:"format,omitempty"`
	Cluster *cluster.Identity `json:"cluster,omitempty"`
	// Manager is empty until the first write to an object that was imported or moved. A List's is that of its new items.
	Manager string `json:"manager,omitempty"`
	// Unfinished is set while the inputs may not all be written or awaited. Unlike the engine's own note of a
	// failure, it outlasts a refresh.
	Unfinished bool `json:"unfinished,omitempty"`
	// Predecessors are the managers that the program replaces. Their fields become ours as it declares them.
	Predecessors []string `json:"predecessors,omitempty"`
	// Adopted is set once the resource has written an object that it did not create.
	Adopted bool `json:"adopted,omitempty"`
	// Altered are the declared fields that admission changed or removed in the last write.
	Altered []string `json:"altered,omitempty"`
	// Drift are the fields, set by others, that the last refresh could not show to be harmless. Tolerated are those that
	// only strictDrift removes.
	Drift     []string `json:"drift,omitempty"`
	Tolerated []string `json:"tolerated,omitempty"`
	// Instance tells a Patch from its replacement, where both write as a manager that the program chose.
	Instance string `json:"instance,omitempty"`
	// Earlier is what a Patch found in each place that it wrote. The record on the object wins over it.
	Earlier []patch.Note `json:"earlier,omitempty"`
	// Items are the records of a List's items, in their order.
	Items []Record `json:"items,omitempty"`
	// Renames are those of the package that wrote the state.
	Renames shape.Renames `json:"renames,omitempty"`
	// File is the name of a rendered manifest.
	File string `json:"file,omitempty"`
	// FromOfficial is set for state that pulumi-kubernetes, the official provider, wrote. It has no record.
	FromOfficial bool `json:"-"`
}

// HoldsSecrets reports whether the record must be stored as a secret.
func (r Record) HoldsSecrets() bool {
	return slices.ContainsFunc(r.Earlier, func(note patch.Note) bool { return note.Secret })
}

// adopted reports whether the object was imported or moved here.
func (r Record) adopted() bool { return r.Adopted || r.Manager == "" || len(r.Predecessors) > 0 }

// FindingKey spells a finding for [ReportedKey].
func FindingKey(f lint.Finding) string {
	return strings.Join([]string{f.Rule, f.Kind, f.Namespace, f.Name, f.Path}, " ")
}

func (s *State) uid() string { return value.At[string](s.Live, "metadata", "uid") }

// Encode returns the record as JSON text. The engine copies the whole state after each step, and one string costs
// it much less than a tree.
func (r Record) Encode() (string, error) {
	r.Format = recordFormat
	data, err := json.Marshal(r)
	return string(data), err
}

// TakeRecord removes the bookkeeping, ours or the official provider's, from outputs and returns it.
// It reports false if there is none, as for get and import.
func TakeRecord(outputs value.Object) (Record, bool, error) {
	taken := value.Object{}
	for _, key := range []string{RecordKey, "__fieldManager", "__inputs", "__initialApiVersion"} {
		taken[key] = outputs[key]
		delete(outputs, key)
	}
	taken = value.Reveal(taken)
	stored := value.At[string](taken, RecordKey)
	if stored == "" {
		if taken["__inputs"] == nil {
			return Record{}, false, nil
		}
		// Since 4.29 the official provider creates by POST, under a manager that its state does not name.
		record := Record{FromOfficial: true, Predecessors: []string{"pulumi-kubernetes", "pulumi-resource-kubernetes"}}
		if name := value.At[string](taken, "__fieldManager"); name != "" {
			record.Predecessors = append(record.Predecessors, name)
		}
		return record, true, nil
	}
	var record Record
	err := json.Unmarshal([]byte(stored), &record)
	if record.Format > recordFormat {
		return Record{}, false, fmt.Errorf("the state has format %d, and this provider reads up to %d: upgrade the k8spolicy plugin", record.Format, recordFormat)
	}
	if err == nil && slices.ContainsFunc(record.Earlier, patch.Note.Damaged) {
		err = errors.New("an earlier value is damaged")
	}
	if err != nil {
		return Record{}, false, fmt.Errorf("reading %s in the state: %w", RecordKey, err)
	}
	return record, true, nil
}

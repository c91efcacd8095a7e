package lifecycle

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const (
	// patchRecordFormat rises when an older provider would misread a patchRecord.
	patchRecordFormat = 1
	// patchRecordLimit leaves most of the room for annotations to the object's owner and to other Patches.
	patchRecordLimit = 16 << 10
)

// patchRecord is the annotation that a Patch writes with its fields, in the same request. Each Patch has its own,
// which its field manager owns, so that the apply that ends the Patch prunes it.
type patchRecord struct {
	Format int `json:"format"`
	// Resource is the Patch's URN, for messages.
	Resource string `json:"resource"`
	Manager  string `json:"manager"`
	// Instance is [Record.Instance].
	Instance string `json:"instance,omitempty"`
	// Earlier lacks the notes that are secret or too large, which only the state has.
	Earlier []Earlier `json:"earlier,omitempty"`
	// Secret are the paths of the secret fields, so that whoever reads the object hides them too.
	Secret [][]string `json:"secret,omitempty"`
}

func patchRecordKey(manager string) string {
	return fmt.Sprintf("%s%.6x", settings.PatchRecordPrefix, sha256.Sum256([]byte(instanceOf(manager))))
}

func annotationPath(name string) fields.Path {
	return fields.Child(fields.Child(fields.Child(nil, "metadata"), "annotations"), name)
}

// patchRecordOf returns a manager's record, or nil if it has none on live.
func patchRecordOf(live value.Object, manager string) (*patchRecord, error) {
	return readPatchRecord(live, patchRecordKey(manager))
}

func readPatchRecord(live value.Object, key string) (*patchRecord, error) {
	text := value.Annotation(live, key)
	if text == "" {
		return nil, nil
	}
	var record patchRecord
	err := json.Unmarshal([]byte(text), &record)
	if record.Format > patchRecordFormat {
		return nil, fmt.Errorf("the annotation %s has format %d, and this provider reads up to %d: upgrade the k8spolicy plugin", key, record.Format, patchRecordFormat)
	}
	if err != nil || patchRecordKey(record.Manager) != key || slices.ContainsFunc(record.Earlier, Earlier.damaged) {
		return nil, fmt.Errorf("the annotation %[1]s is not as a Patch wrote it. Remove it with `kubectl annotate ... %[1]s-`: its Patch then uses the copy in its state", key)
	}
	return &record, nil
}

// patchRecords returns the readable records on live, and an error if there is another.
func patchRecords(live value.Object) (records []*patchRecord, err error) {
	for _, key := range value.Keys(value.At[value.Object](live, "metadata", "annotations")) {
		if !strings.HasPrefix(key, settings.PatchRecordPrefix) {
			continue
		}
		if record, readErr := readPatchRecord(live, key); readErr != nil {
			err = readErr
		} else if record != nil {
			records = append(records, record)
		}
	}
	return records, err
}

// encode returns the annotation's text with as many notes as fit on live, the smallest first, or "" if none would.
func (r patchRecord) encode(notes []Earlier, live value.Object) string {
	room := validation.TotalAnnotationSizeLimitB - patchRecordLimit // kept free for what this change adds
	for key, text := range value.At[value.Object](live, "metadata", "annotations") {
		if key != patchRecordKey(r.Manager) {
			room -= len(key) + len(value.At[string](text))
		}
	}
	r.Format = patchRecordFormat
	var public []Earlier
	for _, note := range notes {
		if note.Secret {
			r.Secret = append(r.Secret, note.Path)
		} else {
			public = append(public, note)
		}
	}
	sizes := map[string]int{}
	for _, note := range public {
		sizes[note.key()] = len(jsonText(note)) + len(",")
	}
	slices.SortStableFunc(public, func(a, b Earlier) int { return sizes[a.key()] - sizes[b.key()] })
	if room = min(room, patchRecordLimit) - len(jsonText(r)) - len(`,"earlier":[]`); room < 0 {
		return ""
	}
	for _, note := range public {
		if room -= sizes[note.key()]; room >= 0 {
			r.Earlier = append(r.Earlier, note)
		}
	}
	return jsonText(r)
}

func jsonText(v any) string {
	text, _ := json.Marshal(v) // it holds only what was decoded from JSON
	return string(text)
}

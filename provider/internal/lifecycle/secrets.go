package lifecycle

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// DetailsWithheld stands in for a complaint about a secret value, which can quote any part of it.
const DetailsWithheld = "the value is [secret], so the reason is withheld; to see it, preview with a placeholder that is not secret"

// NoteSecrets records where one object's inputs are secret, for every resource that shows that object.
func (op *Operation) NoteSecrets(marked value.Object) {
	if value.Contains[value.Secret](marked) {
		op.noteSecrets(value.ID(value.Reveal(marked)), marked)
	}
}

func (op *Operation) noteSecrets(id string, marked value.Object) {
	if len(marked) == 0 {
		return
	}
	op.withObject(id, func(_ *sharedObject, mine *claim) {
		mine.secrets = append(mine.secrets, marked)
		op.Run.secrets = append(op.Run.secrets, value.SecretsOf(marked)...)
	})
}

// RunSecrets returns the texts of all the secret inputs that this run has seen.
func (op *Operation) RunSecrets() (secrets value.Secrets) {
	op.withRun(func(r *Run) { secrets = r.secrets })
	return secrets
}

// SecretPlaces returns objects that are marked wherever obj is known to be secret, whoever declared it so.
func (op *Operation) SecretPlaces(obj value.Object) (marked []value.Object) {
	if op.Node.Traits().SecretData {
		marked = append(marked, value.Object{"data": value.Secret{}, "stringData": value.Secret{}})
	}
	op.withObject(value.ID(obj), func(shared *sharedObject, _ *claim) {
		for _, c := range shared.claims {
			marked = append(marked, c.secrets...)
		}
	})
	return marked
}

// notePatchedSecrets records the fields that the records on live name as a Patch's secrets.
func (op *Operation) notePatchedSecrets(live value.Object) {
	records, _ := patchRecords(live) // only a Patch's write needs to refuse an unreadable one
	for _, record := range records {
		marked := value.Object{}
		for _, steps := range record.Secret {
			if path, err := fields.Unmarshal(steps); err == nil && len(path) > 0 {
				current, _ := op.get(live, path)
				op.set(marked, path, value.Secret{Value: current})
			}
		}
		op.noteSecrets(value.ID(live), marked)
	}
}

// secretsIn returns a test of whether the value at a path is secret, wholly or in part, in any version of an object.
func (op *Operation) secretsIn(live value.Object, versions ...value.Object) func(fields.Path) bool {
	op.notePatchedSecrets(live)
	places := op.SecretPlaces(live)
	versions = append(versions, live)
	withMarks := make([]value.Object, len(versions))
	for i, version := range versions {
		withMarks[i] = op.Node.MarkSecrets(version, places...)
	}
	return func(path fields.Path) bool {
		for i, version := range versions {
			if op.has(version, path) && value.SecretAt(withMarks[i], fields.Locate(op.Node, version, path)...) {
				return true
			}
		}
		return false
	}
}

// show spells a value for a message.
func show(v any, secret bool) string {
	const longest = 200
	if secret {
		return "[secret]"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // CEL is full of < and &&
	_ = encoder.Encode(v)        // it was decoded from JSON
	if line := strings.TrimSpace(text.String()); len(line) <= longest {
		return line
	}
	return fmt.Sprintf("%.*s…", longest, text.String())
}

// reworded is an error with another text.
type reworded struct {
	error
	text string
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.error }

// withoutSecrets withholds what the server said about each secret field of a request.
func (op *Operation) withoutSecrets(err error, request value.Object) error {
	causes := cluster.Causes(err)
	if len(causes) == 0 {
		return err
	}
	places := op.SecretPlaces(request)
	withMarks, secrets := op.Node.MarkSecrets(request, places...), value.SecretsOf(places...)
	withheld, lines := false, make([]string, len(causes))
	for i, cause := range causes {
		path, pathErr := resource.ParsePropertyPath(cause.Field)
		if secrets.Redact(cause.Message) != cause.Message || pathErr == nil && value.SecretAt(withMarks, path...) {
			withheld, cause.Message = true, DetailsWithheld
		}
		lines[i] = cause.Field + ": " + cause.Message
	}
	if !withheld {
		return err
	}
	return reworded{err, "the server refuses " + strings.Join(lines, "; ")}
}

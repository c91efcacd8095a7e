package harness

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
)

// Operation is a running preview, update, refresh or destroy.
type Operation struct {
	Cmd *exec.Cmd

	t        testing.TB
	output   bytes.Buffer
	eventLog string
}

// Start begins an operation, for tests that interfere with it.
func (s *Stack) Start(verb string, args ...string) *Operation {
	s.t.Helper()
	op := &Operation{t: s.t, eventLog: filepath.Join(s.t.TempDir(), "events")}
	line := []string{verb, "--non-interactive", "--color=never"}
	if !s.NoEvents {
		line = append(line, "--event-log", op.eventLog)
	}
	if verb != "preview" {
		line = append(line, "--yes", "--skip-preview")
	}
	if s.Program != nil && (verb == "up" || verb == "preview") {
		line = append(line, "--client", serveProgram(s.t, s.Program))
	}
	op.Cmd = s.Command(Path(".tools", "bin", "pulumi"), append(line, args...)...)
	op.Cmd.Stdout, op.Cmd.Stderr = &op.output, &op.output
	require.NoError(s.t, op.Cmd.Start())
	return op
}

// Wait returns once the operation has ended.
func (op *Operation) Wait() *Result {
	result := &Result{Err: op.Cmd.Wait(), t: op.t}
	result.Output = op.output.String()
	log, _ := os.ReadFile(op.eventLog) // absent when the command failed before the engine started
	for line := range bytes.Lines(log) {
		var event apitype.EngineEvent
		if json.Unmarshal(line, &event) == nil && event.ResOutputsEvent != nil {
			result.Steps = append(result.Steps, event.ResOutputsEvent.Metadata)
		}
	}
	return result
}

// Result is what a command did.
type Result struct {
	Output string
	Err    error
	// Steps are the completed steps of an [Operation].
	Steps []apitype.StepEventMetadata

	t testing.TB
}

// OK requires success, and each text in the output.
func (r *Result) OK(texts ...string) *Result {
	r.t.Helper()
	require.NoError(r.t, r.Err, r.Output)
	return r.says(texts)
}

// Fails requires failure, and each text in the output.
func (r *Result) Fails(texts ...string) *Result {
	r.t.Helper()
	require.Error(r.t, r.Err, r.Output)
	return r.says(texts)
}

func (r *Result) says(texts []string) *Result {
	r.t.Helper()
	for _, text := range texts {
		require.Truef(r.t, strings.Contains(r.Output, text), "no %q in:\n%s", text, r.Output)
	}
	return r
}

// Step returns the last step on the resource with the given logical name.
func (r *Result) Step(name string) apitype.StepEventMetadata {
	r.t.Helper()
	for _, step := range slices.Backward(r.Steps) {
		if strings.HasSuffix(step.URN, "::"+name) {
			return step
		}
	}
	require.FailNow(r.t, "no step on "+name, r.Output)
	return apitype.StepEventMetadata{}
}

package generator

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// genCommand runs "k8spolicy gen" with no kubeconfig but one that args name, and returns its status and output.
func genCommand(t *testing.T, stdin string, args ...string) (int, string) {
	t.Helper()
	cmd := exec.Command(harness.Binary(t, "k8spolicy"), append([]string{"gen"}, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none"), "KUBERNETES_SERVICE_HOST=")
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput() // The status tells.
	return cmd.ProcessState.ExitCode(), string(out)
}

func genOK(t *testing.T, args ...string) {
	t.Helper()
	status, out := genCommand(t, "", args...)
	require.Zero(t, status, out)
}

func TestCheckFailsOnADifference(t *testing.T) {
	dir := t.TempDir()
	args := []string{"--group", "policy", "--lang", "nodejs", "--out", dir}
	genOK(t, args...)
	harness.Write(t, dir, "nodejs/notes.txt", "mine")
	genOK(t, append(args, "--check")...)

	harness.Write(t, dir, "nodejs/index.ts", "edited")
	status, out := genCommand(t, "", append(args, "--check")...)
	assert.Equal(t, 1, status)
	assert.Contains(t, out, "nodejs/index.ts")
	assert.Equal(t, "edited", harness.Read(t, dir, "nodejs/index.ts"))

	status, out = genCommand(t, harness.Read(t, awkward), "-", "--lang", "nodejs", "--out", dir)
	require.Zero(t, status, out)
	assert.NoDirExists(t, filepath.Join(dir, "nodejs", "policy"))
	assert.Equal(t, "mine", harness.Read(t, dir, "nodejs/notes.txt"))
}

func TestUnusableInputLeavesTheOutputAsItWas(t *testing.T) {
	dir, in := t.TempDir(), t.TempDir()
	target := []string{"--lang", "nodejs", "--out", dir}
	genOK(t, target...)
	whole := harness.Read(t, harness.Path("schema/internal/pinned/specs/kubernetes-1.34.json"))
	dangling := strings.Replace(whole, `"io.k8s.apimachinery.pkg.apis.meta.v1.LabelSelector": {`, `"renamed": {`, 1)
	for want, args := range map[string][]string{
		"truncated.json:":                  {harness.Write(t, in, "truncated.json", whole[:len(whole)/2])},
		"empty.json:1: the file is empty":  {harness.Write(t, in, "empty.json", "")},
		"neither an OpenAPI document":      {harness.Write(t, in, "other.json", `{"a": 1}`)},
		`LabelSelector" refers to nothing`: {harness.Write(t, in, "dangling.json", dangling)},
		"missing.json: no such file":       {filepath.Join(in, "missing.json")},
		`unknown group "polcy"`:            {"--group", "polcy"},
		`unknown language "rust"`:          {"--lang", "rust"},
		"not a package name":               {"--name", "../up"},
		"needs at least one --group":       {"--cluster"},
		"go with --cluster":                {"--context", "prod"},
	} {
		status, out := genCommand(t, "", append(args, target...)...)
		assert.Equal(t, 2, status, out)
		assert.Contains(t, out, want)
	}
	genOK(t, append(target, "--check")...)
}

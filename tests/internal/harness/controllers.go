package harness

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RunControllers runs some of kube-controller-manager's controllers until the test ends. As in a real cluster, each
// acts as its own service account.
func (c *Cluster) RunControllers(t testing.TB, controllers ...string) {
	t.Helper()
	Tools(t, "controller-manager")
	cmd := Command(t, t.TempDir(), Path(".tools", "bin", "kube-controller-manager"), "--kubeconfig", c.Kubeconfig,
		"--controllers", strings.Join(controllers, ","), "--use-service-account-credentials",
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000")
	var log bytes.Buffer
	cmd.Stderr = &log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test has killed it.
		if cmd.ProcessState.Exited() {
			t.Errorf("kube-controller-manager ended early:\n%s", &log)
		}
	})
}

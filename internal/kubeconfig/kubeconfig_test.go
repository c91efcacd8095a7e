package kubeconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
)

const contents = `apiVersion: v1
kind: Config
current-context: one
clusters:
- {name: one, cluster: {server: "https://127.0.0.1:1"}}
- {name: two, cluster: {server: "https://127.0.0.1:2"}}
users:
- {name: plugin, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: get-token, interactiveMode: Never}}}
contexts:
- {name: one, context: {cluster: one, user: plugin}}
- {name: two, context: {cluster: two, user: plugin, namespace: team}}
`

func TestLoad(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "config")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", path)
	windows := "\ufeff" + strings.ReplaceAll(contents, "\n", "\r\n")
	for _, source := range []string{"", path, "~/config", filepath.Join(home, "absent") + string(os.PathListSeparator) + path, contents, windows} {
		for options, want := range map[kubeconfig.Options][3]string{
			{}:                                   {"one", "https://127.0.0.1:1", "default"},
			{Context: "two"}:                     {"two", "https://127.0.0.1:2", "team"},
			{Cluster: "two", Namespace: "other"}: {"one", "https://127.0.0.1:2", "other"},
		} {
			options.Kubeconfig = source
			target, err := kubeconfig.Load(options)
			require.NoError(t, err)
			require.Equal(t, want, [3]string{target.Context, target.REST.Host, target.Namespace})
			require.Equal(t, "get-token", target.REST.ExecProvider.Command)
		}
	}
}

func TestBrokenContentsAreNotQuoted(t *testing.T) {
	for _, broken := range []string{"users: hunter2\nclusters: [", "token: hunter2", strings.Repeat("aHVudGVyMg", 200) + "hunter2"} {
		_, err := kubeconfig.Load(kubeconfig.Options{Kubeconfig: broken})
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

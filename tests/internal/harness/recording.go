package harness

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// recording is what one release of the provider left in a stack's state and in the cluster.
type recording struct {
	Server     string                       `json:"server"`
	ClusterUID string                       `json:"clusterUID"`
	Deployment apitype.DeploymentV3         `json:"deployment"`
	Objects    []*unstructured.Unstructured `json:"objects"`
}

func recordingOn(t testing.TB, cluster *Cluster) recording {
	return recording{Server: strings.TrimSuffix(cluster.Config.Host, "/"), ClusterUID: string(cluster.Get(t, "v1", "Namespace", "kube-system").GetUID())}
}

// Record saves the stack's state and its objects as a fixture for [Stack.Replay]. The state must hold no secret.
func (s *Stack) Record(path string, cluster *Cluster, objects []*unstructured.Unstructured) {
	recorded := recordingOn(s.t, cluster)
	recorded.Deployment, recorded.Objects = s.State(), objects
	recorded.Deployment.SecretsProviders = nil
	for i := range recorded.Deployment.Resources {
		recorded.Deployment.Resources[i].SourcePosition, recorded.Deployment.Resources[i].StackTrace = "", nil
	}
	data, err := json.Marshal(recorded)
	require.NoError(s.t, err)
	Write(s.t, ".", path, string(data)+"\n")
}

// Replay puts a recorded stack into this state and this cluster, as if it had been made here, and returns its objects.
// It leaves the state that it imported in the project, as state.json.
func (s *Stack) Replay(path string, cluster *Cluster) []*unstructured.Unstructured {
	var recorded recording
	require.NoError(s.t, json.Unmarshal([]byte(Read(s.t, path)), &recorded))
	here := recordingOn(s.t, cluster)
	renames := []string{recorded.Server, here.Server, recorded.ClusterUID, here.ClusterUID}
	for _, obj := range recorded.Objects {
		uid, managedFields := obj.GetUID(), obj.GetManagedFields()
		obj.SetResourceVersion("")
		require.NoError(s.t, cluster.Client.Create(s.t.Context(), obj))
		obj.SetManagedFields(managedFields) // a create gives every field to its own manager
		require.NoError(s.t, cluster.Client.Update(s.t.Context(), obj))
		renames = append(renames, string(uid), string(obj.GetUID()))
	}
	recorded.Deployment.SecretsProviders = s.State().SecretsProviders
	data, err := json.Marshal(map[string]any{"version": 3, "deployment": recorded.Deployment})
	require.NoError(s.t, err)
	Write(s.t, s.Dir, "state.json", strings.NewReplacer(renames...).Replace(string(data)))
	s.Pulumi("stack", "import", "--file", "state.json").OK()
	return recorded.Objects
}

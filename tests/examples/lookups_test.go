package examples_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// An object called late-LANGUAGE comes into being only after the server has said that it is missing.
func TestLookUpsFindMissAndWait(t *testing.T) {
	cluster := harness.Shared(t)
	cluster.Apply(t, "installer", harness.Object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: present, namespace: kube-public}, data: {limit: "5"}}`))
	proxy := harness.NewProxy(t, cluster)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r)
		if name := path.Base(r.URL.Path); strings.HasPrefix(name, "late-") {
			late := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"}}
			assert.NoError(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), late)))
		}
	})
	for _, project := range []struct {
		name      string
		open      func(t *testing.T, project string) program
		languages []string
	}{
		{"typescript", typeScriptProgram, []string{"typescript"}},
		{"yaml", hostedProgram, []string{"yaml"}},
		{"jvm", mavenProgram, []string{"kotlin", "java"}},
	} {
		t.Run(project.name, func(t *testing.T) {
			example := project.open(t, "testdata/lookups/"+project.name)
			example.Env = append(example.Env, "KUBECONFIG="+proxy.Kubeconfig)
			example.up().OK()
			want := map[string]any{}
			for _, language := range project.languages {
				want[language] = map[string]any{"present": "5", "absent": false, "late": "late-" + language}
			}
			assert.Equal(t, want, example.Outputs())
		})
	}
}

func TestAPreviewDoesNotWaitForALookUp(t *testing.T) {
	proxy := harness.NewProxy(t, harness.Shared(t))
	project := harness.Read(t, "testdata/lookups/yaml/Pulumi.yaml")
	project, _, _ = strings.Cut(strings.Replace(project, "late-yaml", "never", 1), "outputs:")
	stack := harness.NewYAMLStack(t, harness.Shared(t), project)
	stack.Env = append(stack.Env, "KUBECONFIG="+proxy.Kubeconfig)
	stack.Preview().OK()
	assert.Equal(t, 1, strings.Count(strings.Join(proxy.Requests(), " "), "/configmaps/never"))
}

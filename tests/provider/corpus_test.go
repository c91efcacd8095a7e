package provider_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// The corpus's webhooks fail closed on real kinds, so each file goes alone onto a cluster that no other test uses.
func TestCorpusGoesUpUnchangedAndDown(t *testing.T) {
	t.Parallel()
	for folder, start := range map[string]func(testing.TB, ...string) *harness.Cluster{".": harness.NewCluster, "v1beta1": harness.NewOldCluster} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			files, err := filepath.Glob(harness.Corpus(t, "[wp][ed]b*s", folder, "*.yaml"))
			require.NoError(t, err)
			require.NotEmpty(t, files)
			f := setUpOn(t, start(t))
			for _, file := range files {
				t.Log(file)
				f.roundTrip(file)
			}
		})
	}
}

func (f *fixture) roundTrip(file string) {
	t := f.t
	documents, err := manifest.Read([]string{file}, nil)
	require.NoError(t, err)
	var declarations []declaration
	for i, document := range documents {
		obj := unstructured.Unstructured{Object: document.Object}
		if namespace := obj.GetNamespace(); namespace != "" {
			f.apply("test", "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
		}
		text, err := obj.MarshalJSON()
		require.NoError(t, err)
		declarations = append(declarations, object(fmt.Sprint("r", i), string(text)))
	}
	count := func() (present int) {
		for _, document := range documents {
			obj := unstructured.Unstructured{Object: document.Object}
			if f.cluster.Get(t, obj.GetAPIVersion(), obj.GetKind(), cmp.Or(obj.GetNamespace(), "default")+"/"+obj.GetName()) != nil {
				present++
			}
		}
		return present
	}
	f.declare(declarations...).Up().OK()
	require.Equal(t, len(documents), count())
	f.requireSettled()
	f.Destroy().OK()
	require.Zero(t, count())
}

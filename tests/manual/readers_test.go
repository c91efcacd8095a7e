package manual_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/manual"
)

func withCluster(t *testing.T) *harness.Cluster { return harness.NewCluster(t) }
func noCluster(*testing.T) *harness.Cluster     { return nil }

// readerIn starts in a folder, as someone who has installed from this checkout.
func readerIn(t *testing.T, cluster *harness.Cluster, dir string) *manual.Reader {
	reader := manual.NewReader(t, harness.BeforeStackInit(t, cluster, dir))
	reader.Env = append(reader.Env, "K8SPOLICY_CLONE="+harness.Path())
	return reader
}

// tutorialReader has the tutorial's project and a stack. It borrows the checkout's packages, so it must install none.
func tutorialReader(t *testing.T, cluster *harness.Cluster) *manual.Reader {
	reader := readerIn(t, cluster, manual.TutorialProject(t))
	require.NoError(t, os.Symlink(harness.Path("node_modules"), filepath.Join(reader.Dir, "node_modules")))
	reader.Type("pulumi stack init dev").OK()
	return reader
}

func manifestsReader(t *testing.T, cluster *harness.Cluster) *manual.Reader {
	return readerIn(t, cluster, harness.CopyOf(t, harness.Path("examples", "manifests")))
}

func inManifests(cluster func(*testing.T) *harness.Cluster) func(*testing.T, string) {
	return func(t *testing.T, page string) { manifestsReader(t, cluster(t)).Follow(page) }
}

func inTutorialProject(cluster func(*testing.T) *harness.Cluster) func(*testing.T, string) {
	return func(t *testing.T, page string) { tutorialReader(t, cluster(t)).Follow(page) }
}

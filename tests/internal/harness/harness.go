// Package harness gives tests real clusters, the real Pulumi engine and this checkout's programs.
//
// A test package calls [Main] from TestMain. [Shared] and [SharedOld] return clusters that all its tests use, so
// object names must differ between tests; [NewCluster] starts a private one. [NewStack] returns an isolated stack.
// Whatever a test needs is built or fetched on first use.
package harness

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/sandbox"
)

// Main runs a package's tests and stops the clusters that they shared.
func Main(m *testing.M) {
	log.SetLogger(logr.Discard())
	code := m.Run()
	stopShared()
	os.Exit(code)
}

var root = sync.OnceValue(func() string {
	dir, err := sandbox.Root()
	if err != nil {
		panic(err)
	}
	return dir
})

// Path returns a path inside the checkout.
func Path(elements ...string) string {
	return filepath.Join(append([]string{root()}, elements...)...)
}

// Binary builds one of the programs in cmd/ and returns its path.
func Binary(t testing.TB, name string) string {
	t.Helper()
	Prepare(t, "make", "bin/"+name)
	return Path("bin", name)
}

// Tools links a group of tools into .tools/, as scripts/tools.sh names them.
func Tools(t testing.TB, group ...string) {
	t.Helper()
	Prepare(t, Path("scripts", "tools.sh"), group...)
}

// Corpus returns a path in the corpus of real manifests, or skips the test when there is none.
func Corpus(t testing.TB, elements ...string) string {
	t.Helper()
	dir := os.Getenv("K8SPOLICY_CORPUS")
	if dir == "" {
		t.Skip("corpus test: K8SPOLICY_CORPUS is not set")
	}
	return filepath.Join(append([]string{dir}, elements...)...)
}

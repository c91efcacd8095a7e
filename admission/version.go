package admission

import (
	"fmt"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/release"
)

// SetKubernetesVersion chooses the version of Kubernetes that the process simulates, such as "1.34" or a server's
// "v1.34.3-gke.1". It sets the CEL libraries of new expressions and the feature gates, which before 1.34 are those of
// 1.34. A version outside 1.30 to 1.37 gets the nearest, which is returned. If it is never called, the version is 1.37.
//
// Kubernetes keeps all this in global variables, which the rest of your program may share. So call it before anything
// else in this package or in lint. A second call with another version is an error.
func SetKubernetesVersion(version string) (used string, inRange bool, err error) {
	minor, inRange, err := release.Nearest(version)
	if err != nil {
		return "", false, err
	}
	return fmt.Sprintf("1.%d", minor), inRange, release.Set(minor)
}

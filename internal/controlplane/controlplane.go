// Package controlplane runs a throwaway etcd and kube-apiserver that listen and dial on loopback only.
package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const startStopTimeout = 3 * time.Minute

// Server is a running control plane. It has no controller manager, so nothing is garbage collected.
type Server struct {
	// Config and the file at Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string

	plane *envtest.ControlPlane
	dir   string
}

// Start runs the etcd and kube-apiserver found in programs, with every API version switched on.
// Each override is one more flag of the API server, as "name=value".
func Start(programs string, overrides ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "k8spolicy-cluster-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	if err := s.start(programs, overrides); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane in %s: %w", programs, err), s.Stop())
	}
	return s, nil
}

func (s *Server) start(programs string, overrides []string) error {
	api := &envtest.APIServer{Path: filepath.Join(programs, "kube-apiserver"), CertDir: s.dir, StartTimeout: startStopTimeout, StopTimeout: startStopTimeout}
	api.Address = "127.0.0.1"
	release, err := releaseOf(api.Path)
	if err != nil {
		return err
	}
	flags := api.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.77.0.0/24").
		Set("runtime-config", "api/all=true")
	if release.AtLeast(version.MajorMinor(1, 32)) {
		flags.Set("feature-gates", "MutatingAdmissionPolicy=true")
	} else if release.AtLeast(version.MajorMinor(1, 26)) {
		flags.Set("feature-gates", "ValidatingAdmissionPolicy=true")
	}
	for _, override := range overrides {
		name, value, _ := strings.Cut(override, "=")
		flags.Set(name, value)
	}
	etcd := &envtest.Etcd{Path: filepath.Join(programs, "etcd"), DataDir: filepath.Join(s.dir, "etcd"), StartTimeout: startStopTimeout, StopTimeout: startStopTimeout}
	s.plane = &envtest.ControlPlane{APIServer: api, Etcd: etcd}
	if err := s.plane.Start(); err != nil {
		return err
	}
	admin, err := s.plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, &rest.Config{QPS: -1})
	if err != nil {
		return err
	}
	s.Config = admin.Config()
	kubeconfig, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	return os.WriteFile(s.Kubeconfig, kubeconfig, 0o600)
}

func releaseOf(apiServer string) (*version.Version, error) {
	out, err := exec.Command(apiServer, "--version").Output()
	if err != nil {
		return nil, err
	}
	return version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(out)), "Kubernetes "))
}

// KubeconfigFor returns a kubeconfig for a user who has only the rights that RBAC grants them.
func (s *Server) KubeconfigFor(name string, groups ...string) ([]byte, error) {
	user, err := s.plane.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{})
	if err != nil {
		return nil, err
	}
	return user.KubeConfig()
}

// Restart stops the API server and starts it again on the same address and data.
func (s *Server) Restart() error {
	if err := s.plane.APIServer.Stop(); err != nil {
		return err
	}
	return s.plane.APIServer.Start()
}

// Stop ends both programs and removes their data.
func (s *Server) Stop() error {
	var err error
	if s.plane != nil {
		err = s.plane.Stop()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

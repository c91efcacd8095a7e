// Package kubeconfig finds the cluster to talk to, by kubectl's rules.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubectl's auth providers
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/homedir"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
)

var errNotKubeconfig = errors.New("the kubeconfig looks like a file's contents, but is not a valid kubeconfig")

// Options override the default kubeconfig and its current context. The zero value overrides nothing.
type Options struct {
	// Kubeconfig is a path, a list of paths as in $KUBECONFIG, or a file's contents.
	Kubeconfig string
	Context    string
	Cluster    string
	Namespace  string
}

// Target is a cluster and the way to reach it.
type Target struct {
	// REST does not throttle itself.
	REST      *rest.Config
	Context   string
	Namespace string
}

// Load reads the kubeconfig. It makes no request and runs no credential plugin.
func Load(options Options) (*Target, error) {
	loader, err := options.loader()
	if err != nil {
		return nil, err
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: give a kubeconfig, or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.QPS = -1
	config.UserAgent = "k8spolicy/" + version.Version
	return &Target{REST: config, Context: cmp.Or(options.Context, raw.CurrentContext), Namespace: namespace}, nil
}

// Contexts returns the names of the kubeconfig's contexts, or none if it does not load.
func Contexts(options Options) []string {
	loader, err := options.loader()
	if err != nil {
		return nil
	}
	raw, _ := loader.RawConfig() // it is empty after an error
	return slices.Sorted(maps.Keys(raw.Contexts))
}

func (o Options) loader() (clientcmd.ClientConfig, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: o.Context}
	overrides.Context.Cluster = o.Cluster
	overrides.Context.Namespace = o.Namespace

	source := strings.TrimSpace(o.Kubeconfig)
	if looksLikeContents(source) {
		config, err := clientcmd.Load([]byte(o.Kubeconfig))
		if err != nil {
			return nil, errNotKubeconfig // the parser's message can quote the credentials
		}
		return clientcmd.NewNonInteractiveClientConfig(*config, o.Context, overrides, nil), nil
	}

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // they write to the user's home
	paths := filepath.SplitList(source)
	for i, path := range paths {
		if inHome, ok := strings.CutPrefix(path, "~/"); ok {
			paths[i] = filepath.Join(homedir.HomeDir(), inHome)
		}
	}
	if len(paths) == 1 {
		rules.ExplicitPath = paths[0]
	} else if len(paths) > 1 {
		rules.Precedence = paths
	}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), nil
}

// looksLikeContents tells a kubeconfig's contents from a path. When unclear it says contents, because errors quote a
// path, and contents hold credentials.
func looksLikeContents(source string) bool {
	const longestPaths = 1024
	return strings.ContainsAny(source, "\n{") || strings.Contains(source, ": ") || len(source) > longestPaths
}

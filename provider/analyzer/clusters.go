package analyzer

import (
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// target is how a provider's config names its cluster.
type target struct {
	kubeconfig.Options
	// pending is the provider's URN while its config is not known, which tells such providers apart.
	pending string
	// renders is set for a provider that writes files.
	renders bool
}

func targetOf(providerURN string, config value.Object) target {
	config = value.Reveal(config)
	t := target{renders: config["renderYamlToDirectory"] != nil, Options: kubeconfig.Options{
		Kubeconfig: value.At[string](config, "kubeconfig"),
		Context:    value.At[string](config, "context"),
		Cluster:    value.At[string](config, "cluster"),
	}}
	if value.Contains[value.Unknown]([]any{config["kubeconfig"], config["context"], config["cluster"]}) {
		t.pending = providerURN
	}
	return t
}

func (t target) namesCluster() bool { return t.Options != kubeconfig.Options{} || t.pending != "" }

// byCluster keeps the objects of different clusters from being judged together. Packages often spell one cluster
// differently, so a stack has several only if one package has two targets, or two contexts are named.
func byCluster(objects []*object) [][]*object {
	var groups [][]*object
	places, ofPackage, contexts := map[target]int{}, map[string]target{}, map[string]bool{}
	several := false
	for _, o := range objects {
		t := o.target
		t.renders = false
		if earlier, seen := ofPackage[o.pkg]; seen && earlier != t {
			several = true
		}
		if ofPackage[o.pkg] = t; t.Context != "" {
			contexts[t.Context] = true
		}
		if _, seen := places[t]; !seen {
			places[t], groups = len(groups), append(groups, nil)
		}
		groups[places[t]] = append(groups[places[t]], o)
	}
	if several || len(contexts) > 1 || len(groups) == 0 {
		return groups
	}
	return [][]*object{objects}
}

// checkProviders finds objects that may go to another cluster than the rest. A component's providers option passes
// a provider on only to the resources of that provider's package, so ours get the default one.
func checkProviders(resources []resource, objects []*object) (violations []violation) {
	if !slices.ContainsFunc(resources, func(r resource) bool { return packageOf(r.token) == officialPackage && r.target.namesCluster() }) {
		return nil
	}
	for _, o := range objects {
		if o.pkg != officialPackage && !o.external && !o.target.namesCluster() && !o.target.renders {
			violations = append(violations, violation{object: o, rule: clusterUnnamed, message: fmt.Sprintf("Its provider names no cluster, so it goes to kubectl's current "+
				"context, while the stack's kubernetes provider names one. Give it, or its component, a %s provider for that cluster.", o.pkg)})
		}
	}
	return violations
}

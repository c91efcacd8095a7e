package analyzer

import (
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// target is how a provider's config names its cluster.
type target struct {
	kubeconfig, context, cluster string
	// provider tells apart the providers whose config is not known yet.
	provider string
}

func (o *object) target() target {
	config := value.Reveal(value.Decode(o.provider.GetProperties()))
	t := target{
		kubeconfig: value.At[string](config, "kubeconfig"),
		context:    value.At[string](config, "context"),
		cluster:    value.At[string](config, "cluster"),
	}
	if value.Contains[value.Unknown]([]any{config["kubeconfig"], config["context"], config["cluster"]}) {
		t.provider = o.provider.GetUrn()
	}
	return t
}

// byCluster keeps the objects of different clusters from being judged together. Packages often spell one cluster
// differently, so a stack has several only if one package has two targets, or two contexts are named.
func byCluster(objects []*object) [][]*object {
	var groups [][]*object
	places, ofPackage, contexts := map[target]int{}, map[string]target{}, map[string]bool{}
	several := false
	for _, o := range objects {
		t := o.target()
		if earlier, seen := ofPackage[o.pkg]; seen && earlier != t {
			several = true
		}
		if ofPackage[o.pkg] = t; t.context != "" {
			contexts[t.context] = true
		}
		if _, seen := places[t]; !seen {
			places[t], groups = len(groups), append(groups, nil)
		}
		groups[places[t]] = append(groups[places[t]], o)
	}
	if several || len(contexts) > 1 {
		return groups
	}
	return [][]*object{objects}
}

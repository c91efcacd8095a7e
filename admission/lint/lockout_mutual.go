package lint

import (
	"fmt"
	"slices"
)

// closedWebhook is a fail-closed webhook, and the Services of others whose pods cannot start while it is down.
type closedWebhook struct {
	owner   *subject
	hook    *webhook
	path    string
	service serviceName
	blocks  []serviceName
}

// checkMutualLockouts finds webhooks that block each other's pods, directly or through a longer cycle.
func (w *world) checkMutualLockouts() {
	var closedWebhooks []*closedWebhook
	var services []serviceName
	for s := range w.subjectsOf(w.Entries) {
		for i := range s.webhooks {
			hook, path := &s.webhooks[i], fmt.Sprintf("webhooks[%d]", i)
			if service, named := serviceOf(hook); named && service.name != "" && s.knowsMatching(hook, path) && s.failsClosed(hook, path) {
				if closedWebhooks = append(closedWebhooks, &closedWebhook{owner: s, hook: hook, path: path, service: service}); !slices.Contains(services, service) {
					services = append(services, service)
				}
			}
		}
	}
	// neededBy maps a Service to those that cannot come back without it.
	neededBy := map[serviceName][]serviceName{}
	for _, g := range closedWebhooks {
		if !g.matchesStarts() {
			continue
		}
		for _, other := range services {
			if _, found := w.blocks(g.hook, other, false); found && other != g.service {
				g.blocks = append(g.blocks, other)
			}
		}
		neededBy[g.service] = append(neededBy[g.service], g.blocks...)
	}
	for _, g := range closedWebhooks {
		i := slices.IndexFunc(g.blocks, func(other serviceName) bool { return reaches(neededBy, other, g.service, map[serviceName]bool{}) })
		if i < 0 || g.owner.basic || g.owner.has(g.path, lockoutSelf) {
			continue
		}
		other := g.blocks[i]
		r, _ := w.blocks(g.hook, other, false)
		_, seen := w.namespaceLabels(other.namespace)
		g.owner.advise(lockoutSelf, g.path, fmt.Sprintf("The webhook %q fails closed, and matches %s behind the Service %s%s. Its own pods, behind %s, "+
			"need that Service's webhook in turn. Once both are down, neither can recover. Exclude the namespace %s with namespaceSelector, or set failurePolicy to Ignore.",
			g.hook.Name, r.backendPart(), other, labelCaveat(g.hook.NamespaceSelector, seen), g.service, other.namespace))
	}
}

// matchesStarts reports whether the rules name anything that a backend needs. Most webhooks are for custom kinds.
func (g *closedWebhook) matchesStarts() bool {
	rulesOnly := &webhook{Rules: g.hook.Rules}
	requests := append(podStart("any", unlabelled, unlabelled), backendStart("any", unlabelled, backend{kind: "Deployment"})...)
	return slices.ContainsFunc(requests, func(r request) bool { return r.calls(rulesOnly) })
}

func reaches(edges map[serviceName][]serviceName, from, to serviceName, visited map[serviceName]bool) bool {
	visited[from] = true
	return slices.ContainsFunc(edges[from], func(next serviceName) bool {
		return next == to || !visited[next] && reaches(edges, next, to, visited)
	})
}

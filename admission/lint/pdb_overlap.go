package lint

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// overlappingPDBs maps a PodDisruptionBudget (PDB) to another that selects some of the same pods: those of a given
// workload, or all the pods of one of the two. It stops at the first overlap of each, so that it need not compare every
// pair.
func (w *world) overlappingPDBs() map[*subject]*subject {
	overlaps := map[*subject]*subject{}
	pair := func(a, b *subject) {
		overlaps[a], overlaps[b] = cmp.Or(overlaps[a], b), cmp.Or(overlaps[b], a)
	}
	// Each PDB also implies a group of pods, with exactly the labels that its selector requires.
	implied, firstWithSelector := podIndex{}, map[string]*subject{}
	var distinct []*subject
	for s := range w.subjectsOf(w.OfKind(schema.GroupKind{Group: policyv1.GroupName, Kind: pdbKind})) {
		selector := s.podSelector()
		if selector == nil {
			continue
		}
		if key := s.namespace() + " " + selector.String(); firstWithSelector[key] != nil {
			pair(s, firstWithSelector[key])
		} else {
			firstWithSelector[key], distinct = s, append(distinct, s)
			implied.add(&podGroup{owner: s, labels: labelSet{values: requiredLabels(selector)}})
		}
	}
	for _, index := range []podIndex{w.pods, implied} {
		claims := claims{index: index, first: map[*podGroup]*subject{}, unsettled: map[podKey][]*podGroup{}, pair: pair}
		for _, s := range distinct {
			for _, key := range index.narrowest(s.namespace(), s.podSelector()) {
				claims.claim(s, key, func() bool { return overlaps[s] != nil })
			}
		}
	}
	return overlaps
}

// claims records which PodDisruptionBudget first selected each group of pods.
type claims struct {
	index podIndex
	first map[*podGroup]*subject
	// unsettled has the lists of the index without the groups that two PodDisruptionBudgets are known to share.
	unsettled map[podKey][]*podGroup
	pair      func(a, b *subject)
}

// claim gives a PodDisruptionBudget the groups that it selects in one list of the index, and pairs it with those that
// came first.
func (c claims) claim(s *subject, key podKey, hasOverlap func() bool) {
	selector := s.podSelector()
	candidates, narrowed := c.unsettled[key]
	if !narrowed {
		candidates = c.index[key]
	}
	var remaining []*podGroup
	for _, group := range candidates {
		if group.owner.pdb != nil {
			c.first[group] = group.owner
		}
		if group.labels.satisfies(selector) == yes {
			if c.first[group] = cmp.Or(c.first[group], s); c.first[group] != s {
				c.pair(s, c.first[group])
				continue
			}
		}
		remaining = append(remaining, group)
	}
	c.unsettled[key] = remaining
	// Groups that two PDBs already share were skipped above, but this PDB may overlap only through one of them.
	for _, group := range c.index[key] {
		if hasOverlap() {
			return
		}
		if first := c.first[group]; first != nil && first != s && group.labels.satisfies(selector) == yes {
			c.pair(s, first)
		}
	}
}

package diff

import (
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Narrowings returns the fields of live that let requests escape enforcement, such as a namespaceSelector that someone
// added, and that the program does not declare with that value.
func Narrowings(node shape.Node, declared, live value.Object) []fields.Match {
	patterns := node.Traits().Narrowing
	if patterns == nil {
		return nil
	}
	effective := node.Defaulted(declared)
	var found []fields.Match
	for _, pattern := range patterns {
		for _, match := range fields.Select(node, live, pattern) {
			if pattern[0] == "webhooks" && !fields.Has(node, declared, match.Path[:2]) {
				continue // someone else's webhook
			}
			if parent := match.Path[:len(match.Path)-1]; fields.Name(parent) == "service" && !fields.Has(node, declared, parent) {
				continue // it took the place of a declared url, which is ordinary drift
			}
			have, _ := fields.Get(node, live, match.Path)
			want, _ := fields.Get(node, effective, match.Path)
			if !IsEmpty(have) && have != "Fail" && have != "Equivalent" && !Equivalent(fields.NodeAt(node, match.Path), want, have) {
				found = append(found, match)
			}
		}
	}
	return found
}

package diff

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// narrowingFields are, by group, the fields through which a request can escape enforcement.
var narrowingFields = map[string][]resource.PropertyPath{
	apiversions.AdmissionGroup: {
		{"webhooks", "*", "matchConditions", "*"},
		{"webhooks", "*", "namespaceSelector"},
		{"webhooks", "*", "objectSelector"},
		{"webhooks", "*", "failurePolicy"},
		{"webhooks", "*", "matchPolicy"},
		{"spec", "matchConditions", "*"},
		{"spec", "failurePolicy"},
		{"spec", "matchConstraints", "namespaceSelector"},
		{"spec", "matchConstraints", "objectSelector"},
		{"spec", "matchConstraints", "excludeResourceRules"},
		{"spec", "matchResources", "namespaceSelector"},
		{"spec", "matchResources", "objectSelector"},
		{"spec", "matchResources", "resourceRules"},
		{"spec", "matchResources", "excludeResourceRules"},
	},
	apiversions.OCMGroup: {{"spec", "exclusions"}},
}

// Narrowings returns the places where live holds something that narrows enforcement and is not declared so.
func Narrowings(kind model.Kind, node shape.Node, declared, live value.Object) []fields.Match {
	patterns := narrowingFields[kind.Group]
	if patterns == nil {
		return nil
	}
	effective := node.Defaulted(declared)
	var found []fields.Match
	for _, pattern := range patterns {
		for _, match := range fields.Select(node, live, pattern) {
			if pattern[0] == "webhooks" && !fields.Has(declared, match.Path[:2]) {
				continue // someone else's webhook
			}
			have, _ := fields.Get(live, match.Path)
			want, _ := fields.Get(effective, match.Path)
			if !isEmpty(have) && have != "Fail" && have != "Equivalent" && !Equivalent(shape.Node{}, want, have) {
				found = append(found, match)
			}
		}
	}
	return found
}

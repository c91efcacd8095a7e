package lifecycle

import (
	"cmp"
	"fmt"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// VersionChangeWarnings describes each place where a change of API version, and not an edit, changes what an object does.
func (op *Operation) VersionChangeWarnings(oldInputs, declared value.Object) []string {
	from, to := value.At[string](oldInputs, "apiVersion"), op.Kind.APIVersion()
	if from == "" || from == to {
		return nil
	}
	asOldVersion := func(obj value.Object) value.Object {
		obj = op.Node.Declared(obj)
		obj["apiVersion"] = from
		obj = op.Node.Defaulted(obj)
		apiversions.Relabel(obj, to)
		return obj
	}
	before, unedited := asOldVersion(oldInputs), asOldVersion(declared)
	var warnings []string
	for _, leaf := range fields.Leaves(op.Node, op.Node.Defaulted(declared)) {
		was, existed := op.get(before, leaf.Path)
		would, _ := op.get(unedited, leaf.Path)
		if !existed || diff.Equivalent(leaf.Node, was, leaf.Value) || diff.Equivalent(leaf.Node, would, leaf.Value) {
			continue
		}
		advice := fmt.Sprintf("its default changes from %v to %v; set it to keep the old meaning", was, leaf.Value)
		warnings = append(warnings, fmt.Sprintf("%s changes meaning from %s to %s: %s", fields.Describe(leaf.Path), from, to, cmp.Or(op.Node.Traits().VersionChangeWarning, advice)))
	}
	return warnings
}

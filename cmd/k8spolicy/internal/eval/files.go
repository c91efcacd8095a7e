package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

func (j Job) judgeFiles(ctx context.Context, policies []manifest.Document) (*Report, error) {
	objects, err := j.readObjects(j.Objects)
	olds, oldErr := j.readObjects(j.Old)
	if err := errors.Join(err, oldErr); err != nil {
		return nil, err
	}
	stored := map[identity]manifest.Document{}
	for _, old := range olds {
		stored[identify(old)] = old
	}
	// The objects may be one another's namespaces, definitions and parameters. Only --policies gives policies.
	surroundings := slices.DeleteFunc(slices.Concat(olds, objects), isRegistration)
	engine, err := newEngine(slices.Concat(surroundings, policies), admission.Config{})
	if err != nil {
		return nil, err
	}
	defer engine.Close()

	report := &Report{entries: make([]entry, len(objects))}
	err = inParallel(len(objects), func(i int) error {
		object, operation := objects[i], cmp.Or(j.Operation, admission.Create)
		old, updated := stored[identify(object)]
		if updated {
			operation = admission.Update
		} else {
			old = object
		}
		result, err := engine.Evaluate(ctx, j.request(operation, object.Object, old.Object))
		report.entries[i] = newEntry(object, operation, result)
		return place(err, []manifest.Document{object, old})
	})
	return report, cmp.Or(ctx.Err(), err)
}

// readObjects gives the namespace to every object that names none. The engine drops it from cluster-scoped ones.
func (j Job) readObjects(paths []string) ([]manifest.Document, error) {
	documents, err := manifest.Read(paths, j.Stdin)
	for _, document := range documents {
		if value, _, _ := unstructured.NestedFieldNoCopy(document.Object, "metadata", "namespace"); j.Namespace != "" && (value == nil || value == "") {
			(&unstructured.Unstructured{Object: document.Object}).SetNamespace(j.Namespace)
		}
	}
	return documents, err
}

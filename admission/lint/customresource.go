package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// modelKinds maps a kind and the text of its schema to a function that reads it once.
var modelKinds sync.Map

func (s *subject) checkModel(described model.Kind) {
	type key struct {
		schema.GroupVersionKind
		schema string
	}
	described.Group, described.Version, described.Name = s.Group, s.Version, s.Kind
	read, _ := modelKinds.LoadOrStore(key{s.GroupVersionKind, string(described.Validation)},
		sync.OnceValues(func() (*kinds.Kind, error) { return kinds.FromModel(described) }))
	if kind, err := read.(func() (*kinds.Kind, error))(); err != nil {
		s.reportUnusableSchema(err)
	} else {
		s.checkSchema(kind)
	}
}

func (s *subject) reportUnusableSchema(err error) {
	s.report(invalid, "kind", "The schema of this kind is unusable: "+err.Error())
}

// checkDefinition checks a custom resource whose definition is known.
func (s *subject) checkDefinition(w *world) {
	if s.Patch || !strings.Contains(s.Group, ".") || s.decoded != nil {
		return
	}
	if versions := w.Catalog.Versions(s.GroupKind()); len(versions) == 0 || versions[0].Custom == nil {
		return
	}
	if w.Catalog.CheckServed(s.GroupVersionKind) != nil {
		s.refuse(field.Invalid(field.NewPath("apiVersion"), s.GroupVersion().String(), "the kind's definition does not serve this version"))
	} else if kind := w.Catalog.Lookup(s.GroupVersionKind); kind != nil && kind.Custom.HasSchema() {
		s.checkSchema(kind)
	}
}

func (s *subject) checkSchema(kind *kinds.Kind) {
	s.checkName(apivalidation.NameIsDNSSubdomain)
	custom := kind.Custom.ForLint()
	strategies, err := custom.Strategies()
	if err != nil {
		s.reportUnusableSchema(err)
		return
	}
	object, pruned, err := s.forSchema(custom, s.Object)
	if err != nil {
		s.report(invalid, "", "The object has no JSON form: "+err.Error())
		return
	}
	for _, path := range pruned {
		s.reportUnlisted(path)
	}
	var errs field.ErrorList
	if old, _, err := s.forSchema(custom, s.old); s.old != nil && err == nil {
		errs = strategies.Main.ValidateUpdate(context.Background(), object, old)
	} else {
		errs = strategies.Main.Validate(context.Background(), object)
	}
	// When no branch of a oneOf or an anyOf fits, one branch's errors come too, at paths that do not show what
	// they rest on.
	if s.Unknowns != nil && slices.ContainsFunc(errs, isAboutBranches) {
		return
	}
	// The library walks maps in no fixed order.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, err := range errs {
		switch {
		case kinds.IsSkippedRulesNote(err):
		case strings.HasPrefix(err.Field, "metadata.") && (s.meta.Name == "" && err.Field == "metadata.name" || s.has(err.Field, invalid)):
		case strings.HasPrefix(err.Detail, "rule compile error"):
			s.report(celType, kinds.PathOf(err), "A rule of the schema cannot be checked: "+strings.Join(strings.Fields(err.Detail), " "))
		default:
			s.refuse(err)
		}
	}
}

// forSchema returns a pruned and defaulted copy of the object or its old form. Of the metadata it keeps what a schema can
// see, which is the name. It drops the status, as most kinds do on create.
func (s *subject) forSchema(custom *kinds.Custom, plain map[string]any) (object *unstructured.Unstructured, pruned []string, err error) {
	copied, err := kinds.CopyAsJSON(plain)
	if err != nil || copied == nil {
		return nil, nil, err
	}
	object = &unstructured.Unstructured{Object: copied}
	copied["apiVersion"], copied["kind"] = s.Group+"/"+s.Version, s.Kind
	// Validation insists on a name and, for an update, on a resourceVersion.
	copied["metadata"] = map[string]any{"name": cmp.Or(s.meta.Name, s.meta.GenerateName+"xxxxx"), "resourceVersion": "1"}
	object.SetGenerateName(s.meta.GenerateName)
	if !custom.Requires("status") {
		delete(copied, "status")
	}
	pruned, _ = custom.Coerce(copied) // Validation reports the metadata of an embedded object that does not decode.
	return object, pruned, nil
}

func isAboutBranches(err *field.Error) bool {
	return kinds.PathOf(err) == "" && (strings.Contains(err.Detail, "(oneOf)") || strings.Contains(err.Detail, "(anyOf)"))
}

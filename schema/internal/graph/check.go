package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// maxTypes is ten times what a server's own groups have together.
const maxTypes = 10_000

// Check says what keeps an API from becoming a package.
func Check(api *model.API) error {
	if len(api.Types) > maxTypes {
		return fmt.Errorf("the input has %d types, and the limit for one package is %d; choose fewer groups", len(api.Types), maxTypes)
	}
	var problems []error
	for _, kind := range api.Kinds {
		if !isServable(kind) {
			problems = append(problems, fmt.Errorf("no API server can serve the kind %q in %q", kind.Name, kind.APIVersion()))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(api.Types)) {
		if api.Types[id] == nil {
			problems = append(problems, fmt.Errorf("the type %q is used but not defined", id))
		}
	}
	return errors.Join(problems...)
}

func isServable(kind model.Kind) bool {
	return IsGroup(Group(kind)) && IsLabel(kind.Version) && IsKind(kind.Name) && (kind.Plural == "" || IsLabel(kind.Plural))
}

// IsGroup reports whether an API server accepts the name of a group.
func IsGroup(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// IsLabel reports whether an API server accepts the name of a version, or a plural.
func IsLabel(name string) bool { return len(validation.IsDNS1035Label(name)) == 0 }

// IsKind reports whether an API server accepts the name of a kind.
func IsKind(name string) bool { return IsLabel(strings.ToLower(name)) }

// WithoutDescriptions returns a copy of a type that holds no prose.
func WithoutDescriptions(t *model.Type) *model.Type {
	bare := *t
	bare.Description, bare.Fields = "", slices.Clone(t.Fields)
	for i := range bare.Fields {
		bare.Fields[i].Description = ""
	}
	return &bare
}

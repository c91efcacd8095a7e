package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Selection picks the kinds that are in one of its groups and among its kinds. An empty list rules out nothing.
type Selection struct {
	Groups []string
	// Kinds are names or plurals in any case, each with an optional ".group".
	Kinds []string
}

// Selects reports whether a kind is picked.
func (s Selection) Selects(kind model.Kind) bool {
	return s.hasGroupOf(kind) && (len(s.Kinds) == 0 || slices.ContainsFunc(s.Kinds, func(name string) bool { return isCalled(kind, name) }))
}

func (s Selection) hasGroupOf(kind model.Kind) bool {
	return len(s.Groups) == 0 || slices.Contains(s.Groups, Group(kind)) || slices.Contains(s.Groups, kind.Group)
}

func isCalled(kind model.Kind, text string) bool {
	name, group, qualified := strings.Cut(text, ".")
	return name != "" && (strings.EqualFold(name, kind.Name) || strings.EqualFold(name, kind.Plural)) && (!qualified || group == Group(kind))
}

// Apply drops the other kinds. It is an error if one of the groups or kinds picks nothing.
func (s Selection) Apply(api *model.API) error {
	groups, kinds := map[string]bool{}, map[string]bool{}
	for _, kind := range api.Kinds {
		if groups[Group(kind)] = true; s.hasGroupOf(kind) {
			kinds[kind.Name] = true
		}
	}
	for _, group := range s.Groups {
		if !groups[cmp.Or(group, "core")] {
			return fmt.Errorf("unknown group %q: the input has %s", group, strings.Join(slices.Sorted(maps.Keys(groups)), ", "))
		}
	}
	api.Kinds = slices.DeleteFunc(api.Kinds, func(kind model.Kind) bool { return !s.Selects(kind) })
	for _, name := range s.Kinds {
		if !slices.ContainsFunc(api.Kinds, func(kind model.Kind) bool { return isCalled(kind, name) }) {
			return fmt.Errorf("unknown kind %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
		}
	}
	maps.DeleteFunc(api.Go, func(apiVersion string, _ *model.GoPackage) bool {
		return !slices.ContainsFunc(api.Kinds, func(kind model.Kind) bool { return kind.APIVersion() == apiVersion })
	})
	return nil
}

package names

import (
	"maps"
	"slices"
	"strings"
)

// Scope hands out the names of the types and resources of one module.
type Scope struct {
	taken map[string]bool
	// getters are Go's functions that read a resource, and lookups the forms of the look-up functions. The two may
	// overlap, since Go calls a look-up LookupFoo where GetFoo exists.
	getters, lookups map[string]bool
	numbers          counter
}

// Scopes holds a scope for each module.
type Scopes map[string]*Scope

// Of returns the scope of a module, which starts empty.
func (s Scopes) Of(module string) *Scope {
	if s[module] == nil {
		s[module] = &Scope{taken: map[string]bool{}, getters: map[string]bool{}, lookups: map[string]bool{}, numbers: counter{}}
	}
	return s[module]
}

// typeForms returns, folded, every name that some generator declares for a type.
func typeForms(name string) []string {
	name = strings.ToLower(name)
	forms := []string{name + "args", name + "argsdict", name + "argsbuilder", name + "ptrtype"}
	for _, holder := range [...]string{"", "ptr", "array", "map", "arrayarray", "arraymap", "maparray", "mapmap"} {
		forms = append(forms, name+holder, name+holder+"input", name+holder+"output")
	}
	return forms
}

// resourceForms adds those of a resource, and of the object type that shares its name.
func resourceForms(name string) []string {
	name = strings.ToLower(name)
	forms := append(typeForms(name), typeForms(name+"type")...)
	return append(forms, name+"state", name+"initargs", name+"initargsdict", name+"resourcebuilder", "new"+name)
}

// lookupForms returns, folded, every name that some generator declares for the function get<stem>.
func lookupForms(stem string) []string {
	stem = strings.ToLower(stem)
	forms := []string{"awaitableget" + stem + "result"}
	for _, suffix := range [...]string{"", "args", "invokeargs", "plain", "plainargs", "output", "outputargs", "result", "resultoutput"} {
		forms = append(forms, "get"+stem+suffix, "lookup"+stem+suffix)
	}
	return forms
}

func getter(resource string) string { return "get" + strings.ToLower(resource) }

// Resource takes a name for a resource: the wanted one if it can.
func (s *Scope) Resource(wanted string) string {
	name := identifier(Pascal(wanted), "Resource")
	name = s.numbers.first(func(name string) bool { return s.fitsResource(name) && !isReservedType(name) }, name, name+"Resource")
	s.Reserve(name, true)
	return name
}

func (s *Scope) fitsResource(name string) bool {
	return s.areFree(resourceForms(name)...) && !s.taken[getter(name)] && !s.getters[getter(name)]
}

// Lookup takes a name for the function that looks up a kind: get<Kind> if it can.
func (s *Scope) Lookup(kind string) string {
	stem := identifier(Pascal(kind), "Resource")
	stem = s.numbers.first(s.fitsLookup, stem, stem+"Object")
	s.reserveLookup(stem)
	return "get" + stem
}

func (s *Scope) fitsLookup(stem string) bool {
	return !slices.ContainsFunc(lookupForms(stem), func(form string) bool { return s.taken[form] || s.lookups[form] })
}

func (s *Scope) reserveLookup(stem string) {
	for _, form := range lookupForms(stem) {
		s.lookups[form] = true
	}
}

// Type takes a name for a type: the wanted one if it can.
func (s *Scope) Type(wanted string) string {
	name := identifier(Pascal(wanted), "Type")
	return s.take(typeForms, name, name+"Value")
}

// TypeWithVariant takes the first of the candidates that is free both by itself and with the suffix.
func (s *Scope) TypeWithVariant(suffix string, candidates ...string) string {
	both := func(name string) []string { return append(typeForms(name), typeForms(name+suffix)...) }
	usable := make([]string, len(candidates))
	for i, candidate := range candidates {
		usable[i] = identifier(Pascal(candidate), "Type")
	}
	return s.take(both, append(usable, usable[0]+"Value")...)
}

func (s *Scope) take(forms func(string) []string, candidates ...string) string {
	name := s.numbers.first(func(name string) bool { return s.areFree(forms(name)...) && !isReservedType(name) }, candidates...)
	s.mark(forms(name))
	return name
}

func (s *Scope) areFree(forms ...string) bool {
	return !slices.ContainsFunc(forms, func(form string) bool { return s.taken[form] || s.getters[form] || s.lookups[form] })
}

// isReservedType includes a final "Args", which Go's generator cuts off the name of a type inside nested collections.
func isReservedType(name string) bool {
	return listed(reservedTypes, fold(name)) || strings.HasSuffix(name, "Args")
}

// Reserve keeps a name and its forms from being handed out.
func (s *Scope) Reserve(name string, isResource bool) {
	if name = strings.Join(words(name), ""); isResource {
		s.mark(resourceForms(name))
		s.getters[getter(name)] = true
	} else {
		s.mark(typeForms(name))
	}
}

func (s *Scope) mark(forms []string) {
	for _, form := range forms {
		s.taken[form] = true
	}
}

// Members names the values of an enum, but for those that named has. Go declares each beside the types, behind
// the enum's name.
func (s *Scope) Members(enum string, values []string, named map[string]string) map[string]string {
	members, numbers := make(map[string]string, len(values)), counter{}
	for _, value := range values {
		if members[value] = named[value]; members[value] == "" {
			wanted := memberName(value)
			members[value] = numbers.first(func(member string) bool { return s.fitsMember(enum, member) }, wanted, wanted+"Value")
			s.taken[fold(enum+members[value])] = true
		}
	}
	return members
}

// reserveMembers takes those of the names that are free, and returns them by value.
func (s *Scope) reserveMembers(enum string, members map[string]string) map[string]string {
	granted := map[string]string{}
	for _, value := range slices.Sorted(maps.Keys(members)) {
		if member := members[value]; isClassName(member) && s.fitsMember(enum, member) {
			granted[value], s.taken[fold(enum+member)] = member, true
		}
	}
	return granted
}

func (s *Scope) fitsMember(enum, member string) bool {
	return s.areFree(fold(enum+member)) && member != enum
}

func isClassName(name string) bool {
	return isIdentifier(name) && 'A' <= name[0] && name[0] <= 'Z' && !strings.Contains(name, "_")
}

func memberName(value string) string {
	if value == "" {
		return "Empty"
	}
	if len(words(value)) == 0 {
		value = spellSymbols(value)
	}
	if value == strings.ToUpper(value) {
		value = strings.ToLower(value)
	}
	return identifier(Pascal(value), "Value")
}

func spellSymbols(value string) string {
	if value == "*" {
		return "all"
	}
	return strings.NewReplacer("=", " equal", "!", " not", "~", " match", "<", " less", ">", " greater",
		"*", " star", "+", " plus", "-", " minus", "/", " slash", ".", " dot", "&", " and", "|", " or").Replace(value)
}

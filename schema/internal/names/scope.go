package names

import "strings"

// Scope hands out the names of the types and resources of one module.
type Scope struct {
	taken   map[string]bool
	numbers counter
}

// Scopes holds a scope for each module.
type Scopes map[string]*Scope

// Of returns the scope of a module, which starts empty.
func (s Scopes) Of(module string) *Scope {
	if s[module] == nil {
		s[module] = &Scope{taken: map[string]bool{}, numbers: counter{}}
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
	return append(forms, name+"state", name+"initargs", name+"initargsdict", name+"resourcebuilder", "new"+name, "get"+name)
}

// Resource takes a name for a resource: the wanted one if it can.
func (s *Scope) Resource(wanted string) string {
	name := identifier(Pascal(wanted), "Resource")
	return s.take(resourceForms, name, name+"Resource")
}

// Type takes a name for a type: the wanted one if it can.
func (s *Scope) Type(wanted string) string {
	name := identifier(Pascal(wanted), "Type")
	return s.take(typeForms, name, name+"Value")
}

// TypeWithTwin takes the first of the candidates that is free both by itself and with the suffix.
func (s *Scope) TypeWithTwin(suffix string, candidates ...string) string {
	both := func(name string) []string { return append(typeForms(name), typeForms(name+suffix)...) }
	usable := make([]string, len(candidates))
	for i, candidate := range candidates {
		usable[i] = identifier(Pascal(candidate), "Type")
	}
	return s.take(both, append(usable, usable[0]+"Value")...)
}

func (s *Scope) take(forms func(string) []string, candidates ...string) string {
	name := s.numbers.first(func(name string) bool {
		for _, form := range forms(name) {
			if s.taken[form] {
				return false
			}
		}
		// Go's generator cuts a final "Args" off the name of a type inside nested collections.
		return !listed(reservedTypes, fold(name)) && !strings.HasSuffix(name, "Args")
	}, candidates...)
	s.mark(forms(name))
	return name
}

// Reserve keeps a name and its forms from being handed out.
func (s *Scope) Reserve(name string, isResource bool) {
	if isResource {
		s.mark(resourceForms(Pascal(name)))
	} else {
		s.mark(typeForms(Pascal(name)))
	}
}

func (s *Scope) mark(forms []string) {
	for _, form := range forms {
		s.taken[form] = true
	}
}

// Members names the values of an enum. Go declares each beside the types, behind the enum's name.
func (s *Scope) Members(enum string, values []string) []string {
	members, numbers := make([]string, len(values)), counter{}
	free := func(member string) bool { return !s.taken[fold(enum+member)] && member != enum }
	for i, value := range values {
		member := memberName(value)
		members[i] = numbers.first(free, member, member+"Value")
		s.taken[fold(enum+members[i])] = true
	}
	return members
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

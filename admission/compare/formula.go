package compare

import (
	"fmt"
	"slices"
)

// formula is a condition on variables that each hold one string, such as the value of a label.
type formula struct {
	operator operator
	parts    []*formula
	variable variable
	values   []string
}

type operator int

const (
	isOneOf operator = iota
	and
	or
	negation
)

// variable is a label of one of a request's objects or, with no key, the request's name.
type variable struct{ holder, key string }

// No label or name can have these values.
const (
	absent = "/absent"
	// other stands for every value that no rule or selector mentions.
	other = "/other"
)

var always, never = &formula{operator: and}, &formula{operator: or}

func oneOf(v variable, values ...string) *formula { return &formula{variable: v, values: values} }

func allOf(parts ...*formula) *formula { return join(always, never, parts) }

func anyOf(parts ...*formula) *formula { return join(never, always, parts) }

func join(neutral, decisive *formula, parts []*formula) *formula {
	var open []*formula
	for _, part := range parts {
		if part == decisive {
			return decisive
		} else if part != neutral {
			open = append(open, part)
		}
	}
	switch len(open) {
	case 0:
		return neutral
	case 1:
		return open[0]
	}
	return &formula{operator: neutral.operator, parts: open}
}

func not(f *formula) *formula {
	if f == always || f == never {
		return constant(f == never)
	}
	return &formula{operator: negation, parts: []*formula{f}}
}

func constant(holds bool) *formula {
	if holds {
		return always
	}
	return never
}

// with returns what is left of a formula once a variable has a value.
func (f *formula) with(v variable, value string) *formula {
	if f.operator == isOneOf {
		if f.variable == v {
			return constant(slices.Contains(f.values, value))
		}
		return f
	}
	parts := make([]*formula, len(f.parts))
	for i, part := range f.parts {
		parts[i] = part.with(v, value)
	}
	switch f.operator {
	case and:
		return allOf(parts...)
	case or:
		return anyOf(parts...)
	default:
		return not(parts[0])
	}
}

func (f *formula) atoms() (all []*formula) {
	if f.operator == isOneOf {
		return []*formula{f}
	}
	for _, part := range f.parts {
		all = append(all, part.atoms()...)
	}
	return all
}

// assignment is a variable's value.
type assignment struct {
	variable
	value string
}

// solve returns values with which a formula holds. It subtracts its work from workLeft, and gives up once that is
// negative.
func (f *formula) solve(workLeft *int) (values []assignment, holds bool) {
	if f == always || f == never || *workLeft < 0 {
		return nil, f == always
	}
	atoms := f.atoms()
	*workLeft -= len(atoms)
	v := atoms[0].variable
	atoms = slices.DeleteFunc(atoms, func(atom *formula) bool { return atom.variable != v })
	var candidates []string
	for _, atom := range atoms {
		candidates = append(candidates, atom.values...)
	}
	// Values that satisfy the same atoms give the same result, so only one of them is tried.
	tried := map[string]bool{}
	for _, value := range append(candidates, absent, other) {
		var sets []bool
		for _, atom := range atoms {
			sets = append(sets, slices.Contains(atom.values, value))
		}
		if key := fmt.Sprint(sets); !tried[key] {
			tried[key] = true
			if rest, holds := f.with(v, value).solve(workLeft); holds {
				return append([]assignment{{v, value}}, rest...), true
			}
		}
	}
	return nil, false
}

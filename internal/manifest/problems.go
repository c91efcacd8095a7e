package manifest

import (
	"errors"
	"fmt"
	"slices"
)

// JoinProblems is [errors.Join] for the faults of input: it keeps the first 100 and counts the rest, also through
// errors that were joined before.
func JoinProblems(errs ...error) error {
	var all problems
	for _, err := range errs {
		all.add(err)
	}
	return all.err()
}

type problems struct {
	first   []error
	omitted int
}

// omitted stands for the problems beyond the limit.
type omitted int

func (n omitted) Error() string { return fmt.Sprintf("and %d more", int(n)) }

func (p *problems) add(err error) {
	switch err := err.(type) { //nolint:errorlint // A wrapped list is one problem.
	case nil:
	case omitted:
		p.omitted += int(err)
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			p.add(inner)
		}
	default:
		if len(p.first) < maxProblems {
			p.first = append(p.first, err)
		} else {
			p.omitted++
		}
	}
}

func (p *problems) count() int { return len(p.first) + p.omitted }

func (p *problems) err() error {
	if p.omitted == 0 {
		return errors.Join(p.first...)
	}
	return errors.Join(append(slices.Clip(p.first), omitted(p.omitted))...)
}

package crd

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// reader gathers all the faults of one definition.
type reader struct {
	source manifest.Document
	// legacy is set for v1beta1, where schemas are optional and need not state their types.
	legacy   bool
	warn     func(string)
	problems []error
	reported map[string]bool
}

// node is a value of a definition, or the lack of one. Asking for the wrong type reports it and gives a zero.
type node struct {
	*reader
	path  string
	value any
}

func (n node) report(message string) {
	if n.reported == nil {
		n.reported = map[string]bool{}
	}
	if !n.reported[n.path] {
		n.reported[n.path] = true
		n.problems = append(n.problems, fmt.Errorf("%s %s", n.position(), message))
	}
}

func (n node) position() string {
	return fmt.Sprintf("%s:%d: %s", n.source.File, n.source.LineOf(n.path), n.path)
}

func as[T any](n node, description string) T {
	value, ok := n.value.(T)
	if !ok && n.value != nil {
		n.report("must be " + description)
	}
	return value
}

func (n node) object() map[string]any { return as[map[string]any](n, "an object") }
func (n node) text() string           { return as[string](n, "a string") }
func (n node) flag() bool             { return as[bool](n, "true or false") }

func (n node) at(key string) node {
	path := strings.TrimPrefix(n.path+"."+key, ".")
	if key == "" || strings.ContainsAny(key, ".[ ") || !strconv.CanBackquote(key) {
		path = n.path + "[" + strconv.Quote(key) + "]"
	}
	return node{n.reader, path, n.object()[key]}
}

// list returns nil only where there is no list.
func (n node) list() []node {
	values := as[[]any](n, "a list")
	if values == nil {
		return nil
	}
	nodes := make([]node, len(values))
	for i, value := range values {
		nodes[i] = node{n.reader, n.path + "[" + strconv.Itoa(i) + "]", value}
	}
	return nodes
}

func (n node) required() node {
	if n.value == nil {
		n.report("is missing")
	}
	return n
}

// name returns a required string that must be valid.
func (n node) name(valid func(string) bool, description string) string {
	name := n.required().text()
	if !valid(name) {
		n.report(fmt.Sprintf("is %q, but must be %s", name, description))
	}
	return name
}

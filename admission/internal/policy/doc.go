// Package policy builds the server's ValidatingAdmissionPolicy and MutatingAdmissionPolicy plugins over a fixed
// set of policies.
//
// The plugins, their dispatchers, matchers, validators and patchers are those of k8s.io/apiserver. Only their
// source is ours: the server's own polls informers, and orders policies at random. Ours is ready at once, and has
// one hook for each binding, in the order of their names.
package policy

// Package model describes a Kubernetes API independently of where it was read from.
//
// An [API] is a list of kinds and the named types that they reach. A [Kind] is one served version of a
// resource. A [Type] is an object with fields, or an enum of strings. A [Shape] says what a field holds:
// a scalar, a list, a map, or a reference to a named type.
//
// Readers build an API, emitters print it, and the provider consults it for scopes, merge keys and property
// names. Its JSON form is stored inside generated SDKs, so a change to a tag needs a new format version.
package model

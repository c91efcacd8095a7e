// Package gotypes reads an API from Go packages that carry kubebuilder markers.
//
// controller-tools does the reading, so the kinds, scopes and schemas are those that controller-gen would put in
// CRDs. Each package is then described twice. Its schemas, under their Go names, become the model's types, from
// which SDKs are written. Its declarations, with their tags and markers, become a [model.GoPackage], from which Go
// API types are written.
//
// The package runs the go command and links a type checker, so the provider does not import it.
package gotypes

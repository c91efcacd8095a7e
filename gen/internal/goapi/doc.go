// Package goapi writes Kubernetes API types in Go, for controllers.
//
// Each version of a group becomes one package, which imports Kubernetes' libraries but no other generated
// package, so it can be put anywhere in any module.
//
// A plan holds the declarations of one package. Those of a Go source come from the model as they are. Those of
// any other source are derived from its shapes, with the markers that give controller-gen the same schema back.
// The printers see only declarations, and do not know which is which.
package goapi

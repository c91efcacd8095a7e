// Package analyzer is a Pulumi policy pack that judges the Kubernetes objects of a whole stack.
//
// The engine shows it each resource's inputs, and at the end the list of resources. From those it recovers
// Kubernetes objects, whichever provider declares them: lists are taken apart, patches are folded into their
// targets, and the objects are sorted by cluster. Those of one cluster go through the lint rules together, and
// then each is put to the policies among them. No cluster is contacted.
package analyzer

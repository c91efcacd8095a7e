// Package analyzer is a Pulumi policy pack that judges the Kubernetes objects of a whole stack.
//
// The Pulumi engine shows it each resource's inputs, and at the end the list of resources. From those it recovers
// Kubernetes objects, whichever provider declares them: lists are taken apart, the objects are sorted by cluster, and
// patches are merged into their targets. The objects of one cluster then go through the same lint rules and the same
// simulation as in `k8spolicy lint` and `k8spolicy eval`.
//
// The pack's config may add context: files, or the live cluster. Without that, no cluster is contacted.
package analyzer

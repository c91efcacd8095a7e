// Package lifecycle creates, reads, updates and deletes the four sorts of [Resource]: a whole object, a Patch of
// someone else's object, a List of objects, and a manifest rendered to a folder.
//
// Everything is written by server-side apply. Each created resource has its own field manager, named after its
// owner (a digest of the provider instance and the URN) plus a random part. That name is the proof of authorship:
// it tells our object from a stranger's of the same name, and shows what an interrupted run left behind.
//
// Apply alone cannot take a field from another manager, or remove one that another manager shares. Where that is
// wanted, ownership is edited first, and one apply then makes the whole change at once.
//
// The cluster is the record of what was written, since a killed run never saves its last write in the state. So
// what a manager owns and the program lacks is drift (read.go), a manager's name says which of two resources wrote
// last (succession.go), and a Patch's earlier values are an annotation that it writes with its fields (patchrecord.go).
// What one call learns about other resources is shared through a [Run].
//
// All objects here have their secrets unwrapped, use Kubernetes' field names, and are in the program's
// API version.
package lifecycle

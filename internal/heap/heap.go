// Package heap tunes the collector for the checker, which makes much garbage and keeps little.
package heap

var ballast []byte //nolint:unused // the collector counts it

// Pad makes the collector run far less often while the heap is small. The padding is never touched, so it takes no memory.
func Pad() { ballast = make([]byte, 64<<20) }

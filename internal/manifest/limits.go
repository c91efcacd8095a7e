package manifest

import (
	"bytes"
	"fmt"
)

// Input beyond these limits is refused before it is expanded in memory.
const (
	maxFileBytes = 64 << 20
	maxDepth     = 256
	// maxEntries bounds the keys and list entries of one document.
	maxEntries = 2_000_000
	// maxAliasValues and maxAliasBytes bound what the aliases of one file expand to.
	maxAliasValues = 250_000
	maxAliasBytes  = 16 << 20
	// maxProblems bounds the problems that are spelt out.
	maxProblems = 100
)

var (
	errTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB; split it", maxFileBytes>>20)
	errTooDeep  = fmt.Errorf("values are nested deeper than the limit of %d levels", maxDepth)
	errTooMany  = fmt.Errorf("the document has more than the limit of %d entries; split it", maxEntries)
	errAliases  = fmt.Errorf("aliases expand beyond the limit of %d values or %d MiB for one file",
		maxAliasValues, maxAliasBytes>>20)
)

// mostEntries bounds a document's entries without parsing it: each follows one of these separators.
func mostEntries(text []byte) int {
	count := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}

package python

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportsFromWindowsAreFixed(t *testing.T) {
	files := map[string][]byte{"a.py": []byte("from ...\\.. import _utilities\nfrom ...\\.. import meta as _meta\n")}
	fixWindowsImports(files)
	require.Equal(t, "from ... import _utilities\nfrom ... import meta as _meta\n", string(files["a.py"]))
}

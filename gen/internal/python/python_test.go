package python

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportsFromWindowsAreMended(t *testing.T) {
	files := map[string][]byte{"a.py": []byte("from ...\\.. import _utilities\nfrom ...\\.. import meta as _meta\n")}
	mendImports(files)
	require.Equal(t, "from ... import _utilities\nfrom ... import meta as _meta\n", string(files["a.py"]))
}

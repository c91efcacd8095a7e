package specs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPathsFromWindowsGetSlashes(t *testing.T) {
	files, err := WithSlashes(map[string][]byte{`src\main/A.java`: []byte(`"\n"`)}, nil)
	require.NoError(t, err)
	require.Equal(t, map[string][]byte{"src/main/A.java": []byte(`"\n"`)}, files)
}

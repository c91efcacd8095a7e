package defaults

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/json"
)

// The values themselves are compared with a real server's in tests/eval.
func TestConstantsNameFieldsOfTheirTypes(t *testing.T) {
	for pointer, text := range constantDefaults() {
		unknownFields, err := json.UnmarshalStrict([]byte(text), pointer)
		require.NoError(t, err, "%T", pointer)
		require.Empty(t, unknownFields, "%T", pointer)
	}
}

package jsondiff

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

func randomObject(r *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for range r.IntN(4) {
		object[[]string{"a", "b", "a/b", "~1"}[r.IntN(4)]] = randomValue(r, depth)
	}
	return object
}

func randomValue(r *rand.Rand, depth int) any {
	switch choice := r.IntN(4); {
	case depth == 0 || choice == 0:
		return r.IntN(3)
	case choice == 1:
		return randomObject(r, depth-1)
	}
	list := make([]any, r.IntN(4))
	for i := range list {
		list[i] = randomValue(r, depth-1)
	}
	return list
}

func TestThePatchTurnsOneIntoTheOther(t *testing.T) {
	encode := func(value any) []byte {
		data, err := json.Marshal(value)
		require.NoError(t, err)
		return data
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		from, to := randomObject(r, 3), randomObject(r, 3)
		var operations []map[string]any
		for _, o := range Between(from, to) {
			operations = append(operations, map[string]any{"op": o.Op, "path": o.Path, "value": o.Value})
		}
		patch, err := jsonpatch.DecodePatch(encode(operations))
		require.NoError(t, err)
		patched, err := patch.Apply(encode(from))
		require.NoError(t, err)
		require.JSONEq(t, string(encode(to)), string(patched))
	}
}

func TestAnElementPutInFrontIsOneOperation(t *testing.T) {
	require.Equal(t, []Operation{{"add", "/list/0", 0}}, Between(map[string]any{"list": []any{1, 2}}, map[string]any{"list": []any{0, 1, 2}}))
}

package jvm

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The escapes that Quote writes mean the same in JSON.
func TestQuoteRoundTrips(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("\"\\\n\r\t\x00u0a$é\u2028😀\U000e0001")
	for range 500 {
		text := make([]rune, random.IntN(8))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		quoted := Quote(string(text))
		var got string
		require.NoError(t, json.Unmarshal([]byte(quoted), &got), quoted)
		assert.Equal(t, string(text), got)
		assert.NotRegexp(t, `\\u00(0a|0d|22|5c)|[^ -~]`, quoted, "Java would read this before it reads the string")
	}
}

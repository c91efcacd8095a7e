package specs

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEditFailsWhenItsTextIsMissing(t *testing.T) {
	for want, edit := range map[string]func(files map[string][]byte, name, text string) error{
		"$1 b $1": func(files map[string][]byte, name, text string) error { return Replace(files, name, text, "$1") },
		"$2 b $2": func(files map[string][]byte, name, text string) error {
			return ReplacePattern(files, name, regexp.MustCompile(text), "$2")
		},
		"a b xa": func(files map[string][]byte, name, text string) error {
			return InsertBeforeLast(files, name, text, "x")
		},
	} {
		files := map[string][]byte{"f": []byte("a b a")}
		assert.EqualError(t, edit(files, "f", "c"), `cannot edit f: Pulumi's generator did not write "c" there`)
		assert.ErrorContains(t, edit(files, "g", "a"), "cannot edit g")
		require.NoError(t, edit(files, "f", "a"))
		assert.Equal(t, map[string][]byte{"f": []byte(want)}, files)
	}
	assert.ErrorContains(t, Remove(map[string][]byte{}, "f"), "the file f is not among")
}

package manifest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

var spellings = strings.Fields(`y N yes Off ON true False TRUE tRue ~ null Null = << 0 -0 +1 007 08 0o17 0x1F 0b11 1_000
	1.0 1.5 .5 1e3 1e-3 1E+2 12:30 2001-12-14 2001-12-14T21:59:43Z 9007199254740993 9223372036854775808 1e30 é😀 a/b
	"yes" '1' "" "\t" "a\u0062" !!str&5 !!float&1 !!bool&yes !!binary&aGk= !custom&x 50% 1Gi v1.2.3`)

func randomYAML(r *rand.Rand, depth int) string {
	entries := make([]string, r.IntN(4))
	switch form := r.IntN(4); {
	case depth > 0 && form == 0:
		for i := range entries {
			entries[i] = randomYAML(r, depth-1)
		}
		return "[" + strings.Join(entries, ", ") + "]"
	case depth > 0 && form == 1:
		keys := []string{"a", "b", "on", "7", "1.5", `"q"`}
		for i, k := range r.Perm(len(keys))[:len(entries)] {
			entries[i] = keys[k] + ": " + randomYAML(r, depth-1)
			if r.IntN(5) == 0 {
				entries[i] = []string{"<<: *one", "<<: [*two, *one]", keys[k] + ": *two"}[r.IntN(3)]
			}
		}
		return "{" + strings.Join(entries, ", ") + "}"
	default:
		return strings.ReplaceAll(spellings[r.IntN(len(spellings))], "&", " ")
	}
}

func randomDocument(r *rand.Rand) string {
	return fmt.Sprintf("one: &one {a: 1, b: 1}\ntwo: &two {a: 2}\nfirst: %s\nsecond:\n- %s\n", randomYAML(r, 4), randomYAML(r, 4))
}

// samples returns how many random documents to try: a tenth with -short.
func samples(full int) int {
	if testing.Short() {
		return full / 10
	}
	return full
}

func TestAgreesWithKubectl(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range samples(2000) {
		text := randomDocument(r)
		asJSON, err := kubeyaml.YAMLToJSON([]byte(text))
		require.NoError(t, err, text)
		var want object
		require.NoError(t, kubejson.Unmarshal(asJSON, &want))
		indented, err := json.MarshalIndent(want, "", "\t")
		require.NoError(t, err)
		for _, form := range []string{text, string(asJSON), string(indented)} {
			require.Equal(t, want, parse(t, form)[0].Object, form)
		}
	}
}

func TestDamagedInputIsReadOrLocated(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	const noise = "{}[]:,\"'&*!|>-#\n\t \\%?\x00\xff"
	for i := range samples(4000) {
		text := []byte(randomDocument(r))
		if i%2 == 0 {
			text, _ = kubeyaml.YAMLToJSON(text)
		}
		for range 1 + r.IntN(3) {
			text[r.IntN(len(text))] = noise[r.IntN(len(noise))]
		}
		if _, err := Parse("in.yaml", text[:len(text)-r.IntN(3)]); err != nil {
			require.Regexp(t, `^in\.yaml:[1-9]\d*: `, err.Error(), string(text))
		}
	}
}

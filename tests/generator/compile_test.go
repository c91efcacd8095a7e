package generator

import (
	"bytes"
	"flag"
	"go/parser"
	"go/token"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random definitions that are compiled")
	random = flag.Int("random", 6, "how many random definitions are compiled")
)

// The descriptions and enum values in awkward.yaml are a syntax error in every language if they get out of their
// comment or string.
func TestAwkwardAndRandomDefinitionsCompile(t *testing.T) {
	pkg := load(t, schema.Sources{Name: "awk-ward", Paths: []string{awkward}, Documents: randomDefinitions(t, *seed, *random)})
	validSpec(t, pkg)
	for _, language := range compiled {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			compile(t, generate(t, pkg, language), language)
		})
	}
}

// C# is not compiled, so its text is read: a description stays in a line comment, and a note in its one string.
func TestHostileTextStaysTextInCSharp(t *testing.T) {
	files, err := gen.Generate(load(t, schema.Sources{Name: "awkward", Paths: []string{awkward}}), []string{"dotnet"})
	require.NoError(t, err)
	found := 0
	for name, content := range files {
		for _, line := range strings.FieldsFunc(string(content), func(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) }) {
			if path.Ext(name) == ".cs" && strings.Contains(line, "BREAKOUT") {
				assert.Regexp(t, `^\s*(///|\[Obsolete\(@"[^"]*"\)\]$)`, line, name)
				found++
			}
		}
	}
	assert.Positive(t, found)
}

func TestRandomDefinitionsGenerateTheSameParsableCodeTwice(t *testing.T) {
	for seed := range uint64(8) {
		var runs [2]gen.Files
		for i := range runs {
			pkg := load(t, schema.Sources{Name: "random", Documents: randomDefinitions(t, 100+seed, 3)})
			validSpec(t, pkg)
			var err error
			runs[i], err = gen.Generate(pkg, gen.Languages())
			require.NoError(t, err, "seed %d", seed)
		}
		require.Len(t, runs[1], len(runs[0]))
		for name, content := range runs[0] {
			assert.True(t, bytes.Equal(content, runs[1][name]), "seed %d: %s differs", seed, name)
			if path.Ext(name) == ".go" {
				_, err := parser.ParseFile(token.NewFileSet(), name, content, parser.SkipObjectResolution)
				assert.NoError(t, err, "seed %d", seed)
			}
		}
	}
}

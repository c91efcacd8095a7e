package gen_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

func TestTypeScriptAndCSharpAreAliases(t *testing.T) {
	pkg, err := schema.Load(schema.Sources{Name: "golden", Paths: []string{"testdata/golden/crd.yaml"}})
	require.NoError(t, err)
	want, err := gen.Generate(pkg, []string{"nodejs", "dotnet"})
	require.NoError(t, err)
	for _, languages := range [][]string{{"typescript", "csharp"}, {"typescript", "nodejs", "csharp"}} {
		got, err := gen.Generate(pkg, languages)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, "typescript", languages[0], "the caller's list must not change")
	}
}

func benchmark(b *testing.B, sources schema.Sources) {
	pkg, err := schema.Load(sources)
	require.NoError(b, err)
	for _, language := range gen.Languages() {
		b.Run(language, func(b *testing.B) {
			for b.Loop() {
				_, err := gen.Generate(pkg, []string{language})
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkBuiltin(b *testing.B) { benchmark(b, schema.Sources{}) }

func BenchmarkCorpus(b *testing.B) {
	corpus := os.Getenv("K8SPOLICY_CORPUS")
	if corpus == "" {
		b.Skip("corpus benchmark: K8SPOLICY_CORPUS is not set")
	}
	benchmark(b, schema.Sources{Name: "corpus", Paths: []string{filepath.Join(corpus, "crds")}})
}

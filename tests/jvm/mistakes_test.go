package jvm_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/maven"
)

// TestMistakesDoNotCompile requires an error on each line that ends in "// error: TEXT", and on no other.
func TestMistakesDoNotCompile(t *testing.T) {
	for goal, source := range map[string]string{"kotlin:compile": "kotlin/Mistakes.kt", "compiler:compile": "java/Mistakes.java"} {
		t.Run(filepath.Dir(source), func(t *testing.T) {
			dir := harness.CopyOf(t, "testdata/mistakes")
			out, err := maven.Run(t, dir, goal)
			require.Error(t, err, out)

			got := map[int]string{}
			for _, match := range regexp.MustCompile(`ERROR.*Mistakes\.\w+:\D*(\d+)(.*)`).FindAllStringSubmatch(out, -1) {
				line, _ := strconv.Atoi(match[1])
				got[line] += match[2]
			}
			var want []int
			for i, line := range strings.Split(harness.Read(t, dir, "src/main", source), "\n") {
				if _, text, marked := strings.Cut(line, "// error: "); marked {
					want = append(want, i+1)
					assert.Contains(t, got[i+1], text, line)
				}
			}
			assert.Equal(t, want, slices.Sorted(maps.Keys(got)), out)
		})
	}
}

package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
)

func validatingWith(t *testing.T, expression string) map[string]any {
	return parse(t, policy(fmt.Sprintf("validations: [{expression: %q}]", expression)))
}

func severities(version string, input lint.Input) (all []lint.Severity) {
	for _, finding := range (lint.Options{KubernetesVersion: version}).Object(input) {
		all = append(all, finding.Severity)
	}
	return all
}

var refused, doubted = []lint.Severity{lint.Error}, []lint.Severity{lint.Warning}

func TestANewExpressionHasTheLibrariesOfItsVersion(t *testing.T) {
	for expression, allowedFrom := range map[string]int{
		"isIP('::1')": 31,
		"format.dns1123Label().validate('a').hasValue()": 32,
		"[1].all(i, v, v > i)":                           33,
		"isSemver('1.0.0')":                              34,
		"[2, 1].sort() == [1, 2]":                        35,
		"[1, 1].distinct() == [1]":                       35,
		"[[1]].flatten() == [1]":                         35,
		"[1].includes(1)":                                38,
	} {
		object := validatingWith(t, expression)
		for minor := 30; minor <= 37; minor++ {
			version, want := fmt.Sprint("1.", minor), refused
			if minor >= allowedFrom {
				want = nil
			}
			assert.Equal(t, want, severities(version, lint.Input{Object: object}), "%s in %s", expression, version)
			assert.Empty(t, severities(version, lint.Input{Object: object, Stored: true}), "%s, stored in %s", expression, version)
			assert.Empty(t, severities(version, lint.Input{Object: object, Old: object}), "%s, unchanged in %s", expression, version)
		}
	}
}

func TestAChangedExpressionIsNew(t *testing.T) {
	input := lint.Input{Object: validatingWith(t, "[2, 1].sort() == [1, 2]"), Old: validatingWith(t, "[1].sort() == [1]")}
	assert.Equal(t, refused, severities("v1.34.3-gke.1", input))
}

func TestWithNoVersionInRangeANewLibraryIsOnlyAWarning(t *testing.T) {
	sorted, includes := lint.Input{Object: validatingWith(t, "[1].sort() == [1]")}, lint.Input{Object: validatingWith(t, "[1].includes(1)")}
	assert.Empty(t, severities("", sorted))
	assert.Equal(t, doubted, severities("1.28", sorted))
	assert.Equal(t, doubted, severities("", includes))
	assert.Equal(t, doubted, severities("1.40", includes))
}

func TestStaticNamesAreReservedFrom137(t *testing.T) {
	input := lint.Input{Object: parse(t, strings.Replace(policy("validations: [{expression: 'true'}]"), "name: p", "name: p.static.k8s.io", 1))}
	assert.Empty(t, severities("1.34", input))
	assert.Equal(t, refused, severities("1.37", input))
	assert.Equal(t, doubted, severities("", input))
}

package compare

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/debug"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celflow"
)

// variableUse also matches a quoted string, so that nothing inside one is taken for a variable.
var variableUse = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\bvariables\b(?:\.(\w+))?`)

// normalizer writes CEL with no trace of its layout, comments and quotes, or of the names of a policy's variables.
type normalizer struct {
	// digests are those of the variables' definitions, by name. The key "" has a digest of all of them.
	digests map[string]string
	// unknownTag is appended to each use of a variable. It is empty unless the variables are unknown; see
	// side.unknownTag.
	unknownTag string
}

func newNormalizer(variables []admissionv1.Variable, unknownTag string) normalizer {
	s := normalizer{map[string]string{}, unknownTag}
	for _, v := range variables {
		s.digests[v.Name] = fmt.Sprintf("%x", sha256.Sum256([]byte(s.normalize(v.Expression))))
		s.digests[""] += v.Name + s.digests[v.Name]
	}
	return s
}

func (s normalizer) normalize(source string) string {
	text := source
	if tree := celflow.Parse([]celcheck.Expression{{Source: source}})[0].Tree; tree != nil {
		text = debug.ToDebugString(tree.NativeRep().Expr())
	}
	return variableUse.ReplaceAllStringFunc(text, func(use string) string {
		if use[0] == '"' {
			return use
		}
		if digest, defined := s.digests[variableUse.FindStringSubmatch(use)[1]]; defined {
			use = "<" + digest + ">"
		}
		return use + s.unknownTag
	})
}

// conditions are a set: their names and their order mean nothing.
func (s normalizer) conditions(list []admissionv1.MatchCondition) (normalized []string) {
	for _, condition := range list {
		normalized = append(normalized, s.normalize(condition.Expression))
	}
	slices.Sort(normalized)
	return slices.Compact(normalized)
}

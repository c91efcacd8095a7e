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

// speller writes CEL with no trace of its layout, comments and quotes, or of the names of a policy's variables.
type speller struct {
	// digests are those of the variables' definitions, by name. The one of them all is under "".
	digests map[string]string
	// doubt is that of the variables.
	doubt string
}

func newSpeller(variables []admissionv1.Variable, doubt string) speller {
	s := speller{map[string]string{}, doubt}
	for _, v := range variables {
		s.digests[v.Name] = fmt.Sprintf("%x", sha256.Sum256([]byte(s.spell(v.Expression))))
		s.digests[""] += v.Name + s.digests[v.Name]
	}
	return s
}

func (s speller) spell(source string) string {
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
		return use + s.doubt
	})
}

// conditions are a set: their names and their order mean nothing.
func (s speller) conditions(list []admissionv1.MatchCondition) (spelled []string) {
	for _, condition := range list {
		spelled = append(spelled, s.spell(condition.Expression))
	}
	slices.Sort(spelled)
	return slices.Compact(spelled)
}

package program

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/cgstrings"
)

// maxWords keeps the names of variables readable.
const maxWords = 8

var (
	word     = regexp.MustCompile(`[A-Za-z0-9]+`)
	lastWord = regexp.MustCompile(`(ConfigMap|PolicySet|[A-Z]+[a-z0-9]*)$`)
)

// names hands out identifiers that differ by more than case. It counts the uses of each.
type names map[string]int

// variable names an object after its name and its kind: replicaLimitPolicy.
func (n names) variable(kind, namespace, name string) string {
	short := lastWord.FindString(kind)
	if strings.HasSuffix(kind, "WebhookConfiguration") {
		short = "Webhook"
	}
	return n.take(camel(name, short), camel(name, strings.TrimSuffix(kind, "Configuration")), camel(namespace+"-"+name, short))
}

// take returns the first candidate that is free, or else the leading one with a number.
func (n names) take(candidates ...string) string {
	name := candidates[0]
	if i := slices.IndexFunc(candidates, func(name string) bool { return n[strings.ToLower(name)] == 0 }); i >= 0 {
		name = candidates[i]
	}
	for stem := strings.ToLower(name); n[strings.ToLower(name)] > 0; {
		n[stem]++
		name = candidates[0] + strconv.Itoa(n[stem])
	}
	n[strings.ToLower(name)]++
	return name
}

// camel joins the words of a name and a suffix, which it does not repeat.
func camel(name, suffix string) string {
	words := word.FindAllString(strings.ToLower(name), maxWords)
	if len(words) == 0 || words[0][0] <= '9' {
		words = slices.Insert(words, 0, "the")
	}
	if last := len(words) - 1; last > 0 && strings.EqualFold(words[last], suffix) {
		words = words[:last]
	}
	suffixes := word.FindAllString(suffix, maxWords)
	if len(suffixes) == 0 || suffixes[0][0] <= '9' {
		suffixes = slices.Insert(suffixes, 0, "value")
	}
	joined := words[0]
	for _, next := range slices.Concat(words[1:], suffixes) {
		joined += cgstrings.UppercaseFirst(next)
	}
	return joined
}

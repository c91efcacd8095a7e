package names

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

const (
	// maxLength leaves room for suffixes in a file name of 255 bytes.
	maxLength = 100
	// maxSuffixedLength bounds a name with those suffixes that this package adds.
	maxSuffixedLength = 2 * maxLength
)

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// words returns the runs of ASCII letters and digits in text.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isLetter(r) && !isDigit(r) })
}

// Pascal joins the words of text, each with a capital. The result may be empty or start with a digit.
func Pascal(text string) string {
	var name strings.Builder
	for _, word := range words(text) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()[:min(name.Len(), maxLength)]
}

// identifier puts prefix before a name that does not start with a letter.
func identifier(name, prefix string) string {
	if name == "" || isDigit(rune(name[0])) {
		return prefix + name
	}
	return name
}

// fold returns the form in which two names that some language confuses are equal.
func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// Singular names one entry of a list or a map, given the name of the whole.
func Singular(name string) string {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(e string) bool { return len(name) > len(e) && strings.HasSuffix(name, e) })
	}
	switch {
	case endsIn("ies"):
		return strings.TrimSuffix(name, "ies") + "y"
	case endsIn("sses", "ches", "shes", "xes", "liases", "tatuses"):
		return strings.TrimSuffix(name, "es")
	case endsIn("ss", "us", "is", "tls", "Tls", "dns", "Dns"):
		return name
	case endsIn("s"):
		return strings.TrimSuffix(name, "s")
	}
	return name
}

// counter numbers names, and remembers where it stopped so that a thousand clashes do not cost a million tries.
type counter map[string]int

// first returns the first candidate that is free, or else the leading one with a number.
func (c counter) first(free func(string) bool, candidates ...string) string {
	if i := slices.IndexFunc(candidates, free); i >= 0 {
		return candidates[i]
	}
	stem := candidates[0]
	for {
		c[fold(stem)]++
		if name := stem + strconv.Itoa(c[fold(stem)]+1); free(name) {
			return name
		}
	}
}

// listed reports whether a list of words between spaces holds word.
func listed(list, word string) bool {
	return strings.Contains(list, " "+word+" ")
}

// Word returns what a field adds to the name of the type that it holds.
func Word(field *model.Field) string {
	word := field.Name
	if field.Shape.Elem != nil {
		word = Singular(word)
	}
	return cmp.Or(Pascal(word), "Field")
}

// Candidates takes an owner's name and the words of the fields that lead from it to a type. It returns the owner's
// name followed by the last word, by the last two, and by the last three.
func Candidates(path []string) []string {
	owner, fields := path[0], path[1:]
	var found []string
	for count := 1; count <= min(3, len(fields)); count++ {
		found = append(found, owner+strings.Join(fields[len(fields)-count:], ""))
	}
	return found
}

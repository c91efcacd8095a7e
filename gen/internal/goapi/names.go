package goapi

import (
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// namespace hands out identifiers that differ from each other. It counts the requests for each.
type namespace map[string]int

func newNamespace(reserved ...string) namespace {
	n := namespace{}
	for _, name := range reserved {
		n[name] = 1
	}
	return n
}

// claim returns name, with a number added if it is taken.
func (n namespace) claim(name string) string {
	unique := name
	for n[unique] > 0 {
		n[name]++
		unique = name + strconv.Itoa(n[name])
	}
	n[unique] = 1
	return unique
}

// fieldNamespace reserves the methods of a struct. A field would hide those that a kind inherits.
func fieldNamespace(isKind bool) namespace {
	reserved := []string{"DeepCopy", "DeepCopyInto", "MarshalJSON", "UnmarshalJSON", unknownFields}
	if isKind {
		reserved = append(reserved, "DeepCopyObject", "TypeMeta", "ObjectMeta")
		for method := range reflect.TypeFor[*metav1.PartialObjectMetadata]().Methods() {
			if strings.HasPrefix(method.Name, "Get") || strings.HasPrefix(method.Name, "Set") {
				reserved = append(reserved, method.Name)
			}
		}
	}
	return newNamespace(reserved...)
}

var initialisms = []string{
	"API", "CA", "CIDR", "CPU", "DNS", "HTTP", "HTTPS", "ID", "IP", "JSON", "TCP", "TLS", "TTL", "UDP", "UID",
	"URI", "URL", "UUID",
}

// words splits text at punctuation, and where a capital follows a small letter.
func words(text string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), isPunctuation)
}

func isPunctuation(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func capitalize(word string) string {
	runes := []rune(word)
	runes[0] = unicode.ToUpper(runes[0])
	return string(runes)
}

// goWords joins the words of a wire name as a Go programmer would: "jobTtl" is "JobTTL".
func goWords(text string) string {
	var name strings.Builder
	for _, word := range words(text) {
		if upper := strings.ToUpper(word); slices.Contains(initialisms, upper) {
			word = upper
		}
		name.WriteString(capitalize(word))
	}
	return name.String()
}

// typeName keeps a name that is already a good one, since a kind's struct must be named like the kind.
func typeName(text string) string {
	if token.IsIdentifier(text) && token.IsExported(text) {
		return text
	}
	return exportedName(text)
}

func exportedName(text string) string {
	name := goWords(text)
	if !token.IsExported(name) {
		return "X" + name
	}
	return name
}

// constantSuffix names an enum value, which may be an operator or empty.
func constantSuffix(value string) string {
	symbols := strings.NewReplacer(
		"*", " All ", "=", " Equal ", "!", " Not ", "~", " Match ", "<", " Less ", ">", " Greater ")
	if name := goWords(symbols.Replace(value)); name != "" {
		return name
	}
	if value == "" {
		return "Empty"
	}
	return "Value"
}

package search

import (
	_ "embed"
	"maps"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/fields"
)

const (
	sampleText = "example"
	// qualifiedText has the parts that policies look for in an image's or a key's name.
	qualifiedText = "example.com/example"
	// maxLength bounds the strings, and maxEntries the lists, that are made to have a length.
	maxLength  = 4096
	maxEntries = 128
)

//go:embed samples.yaml
var samplesFile []byte

var samples = sync.OnceValue(func() (byType map[string]map[string]any) {
	var all map[string]any
	if err := yaml.Unmarshal(samplesFile, &all); err != nil {
		panic(err) // The file is embedded, and tests read it.
	}
	byType = map[string]map[string]any{}
	for name, sample := range all {
		byType[name] = sample.(map[string]any)
	}
	return byType
})

// alternatives are the fields of a built-in type of which only one may be set.
var alternatives = map[string][]string{
	"core.Probe":                   {"exec", "httpGet", "tcpSocket", "grpc"},
	"core.LifecycleHandler":        {"exec", "httpGet", "tcpSocket", "sleep"},
	"core.EnvVarSource":            {"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"},
	"core.EnvFromSource":           {"configMapRef", "secretRef"},
	"networking.NetworkPolicyPeer": {"podSelector", "ipBlock"},
}

var formats = map[string]string{
	"date-time": "2030-01-01T00:00:00Z", "date": "2030-01-01", "duration": "1s", "byte": "ZXhhbXBsZQ==",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "uri": "https://example.com",
	"email": "someone@example.com", "uuid": "00000000-0000-4000-8000-000000000001",
}

// sample returns the smallest value that a schema allows.
func sample(n fields.Node) any {
	if n.Schema != nil && len(n.Enum) > 0 {
		return n.Enum[0]
	}
	switch n.Form() {
	case fields.String:
		return sampleString(n)
	case fields.Integer, fields.Number, fields.IntOrString:
		return sampleNumber(n)
	case fields.Quantity:
		return "1"
	case fields.Boolean:
		return false
	case fields.List:
		return sampleList(n, 1)
	}
	object := map[string]any{}
	if n.Schema == nil {
		return object
	}
	for _, name := range n.Required {
		if inner, _ := n.Field(name); samples()[n.Type][name] == nil {
			object[name] = sample(inner)
		}
	}
	maps.Copy(object, samples()[n.Type])
	return object
}

func sampleString(n fields.Node) string {
	text := sampleText
	if formatted, known := formats[n.Format]; known {
		return formatted
	}
	if matches, _ := regexp.MatchString(n.Pattern, text); !matches {
		return shortestMatch(n.Pattern)
	}
	if n.MaxLength != nil {
		text = text[:max(0, min(int64(len(text)), *n.MaxLength))]
	}
	if n.MinLength != nil && *n.MinLength > int64(len(text)) {
		text = strings.Repeat("x", int(min(*n.MinLength, maxLength)))
	}
	return text
}

func sampleNumber(n fields.Node) int64 {
	number := 1.0
	if n.Minimum != nil && *n.Minimum >= number {
		if number = math.Ceil(*n.Minimum); n.ExclusiveMinimum {
			number++
		}
	}
	if n.Maximum != nil {
		number = min(number, *n.Maximum)
	}
	return int64(number)
}

// sampleList returns a list of at least some length, whose entries differ if they easily can.
func sampleList(n fields.Node, length int) []any {
	if n.Schema != nil && n.MinItems != nil {
		length = max(length, int(min(*n.MinItems, maxEntries)))
	}
	list := make([]any, length)
	for i := range list {
		list[i] = numbered(sample(n.Element()), i)
	}
	return list
}

// shortestMatch returns a short string that a regular expression matches, if it has no anchor in its middle.
func shortestMatch(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return sampleText
	}
	var text strings.Builder
	var write func(*syntax.Regexp)
	write = func(r *syntax.Regexp) {
		switch r.Op {
		case syntax.OpLiteral:
			text.WriteString(string(r.Rune))
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			text.WriteByte('x')
		case syntax.OpCharClass:
			text.WriteRune(plainest(r.Rune))
		case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
			write(r.Sub[0])
		case syntax.OpConcat:
			for _, part := range r.Sub {
				write(part)
			}
		case syntax.OpRepeat:
			for range r.Min {
				write(r.Sub[0])
			}
		}
	}
	write(parsed)
	return text.String()
}

// plainest picks from the ranges of a character class what most fields allow.
func plainest(ranges []rune) rune {
	for _, candidate := range "xa1" {
		for bounds := range slices.Chunk(ranges, 2) {
			if bounds[0] <= candidate && candidate <= bounds[1] {
				return candidate
			}
		}
	}
	return append(ranges, 'x')[0]
}

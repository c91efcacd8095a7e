package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type object = map[string]any

func objectsOf(documents []Document) []object {
	var objects []object
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

func parse(t *testing.T, text string) []Document {
	t.Helper()
	documents, err := Parse("in.yaml", []byte(text))
	require.NoError(t, err, text)
	return documents
}

func TestSavedFormsReadAlike(t *testing.T) {
	const plain = "apiVersion: v1\nkind: A\ntext: |\n  é\n  b\n---\napiVersion: v1\nkind: A\nsize: 2\n"
	const first, second = `{"apiVersion":"v1","kind":"A","text":"\u00e9\nb\n"}`, `{"apiVersion":"v1","kind":"A","size":2}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	want := []object{
		{"apiVersion": "v1", "kind": "A", "text": "é\nb\n"},
		{"apiVersion": "v1", "kind": "A", "size": int64(2)},
	}
	for name, text := range map[string]string{
		"plain":           plain,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":              strings.ReplaceAll("--- # a\n"+plain, "\n", "\r"),
		"marks":           byteOrderMark + strings.ReplaceAll(plain, "---\n", "---\n"+byteOrderMark),
		"UTF-16":          wide,
		"empty documents": "---\n# note\n--- # more\n\n---\n" + plain + "...\n---\nnull\n---",
		"JSON stream":     byteOrderMark + first + second,
		"JSON documents":  first + "\n---\n# note\n" + second,
		"List":            `{"kind":"List","items":[` + first + `,{"kind":"List","items":[` + second + `]}]}`,
		"typed list":      `{apiVersion: v1, kind: AList, items: [{text: "é\nb\n"}, {size: 2.0}]}`,
		"empty lists":     plain + "---\nkind: List\n---\nkind: AList\nitems:\n",
	} {
		assert.Equal(t, want, objectsOf(parse(t, text)), name)
	}
}

func TestNamedObjectIsNoList(t *testing.T) {
	documents := parse(t, "kind: AllowList\nmetadata: {name: a}\nitems: [x]")
	require.Len(t, documents, 1)
	assert.Equal(t, "AllowList", documents[0].Object["kind"])
}

func TestAliasesShareNoMemory(t *testing.T) {
	got := parse(t, "a: &x {k: [1]}\nb: *x")[0].Object
	got["a"].(object)["k"].([]any)[0] = "changed"
	assert.Equal(t, object{"k": []any{int64(1)}}, got["b"])
}

func TestProblemsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":                  `in.yaml:3: duplicate key "a", first set on line 1`,
		"a: 1\n---\n{\"a\": 1,\n\"a\": 2}":  `in.yaml:4: duplicate key "a", first set on line 3`,
		"a:\n  b:\n    c: 1\n   d: 2\ne: 1": "in.yaml:4: invalid YAML: did not find expected key",
		"a: 1\nb:\n\tc: 1":                  "in.yaml:3: invalid YAML: found character that cannot start any token; indent with spaces",
		"a: 1\nb: [1, 2\nc: 3\nd: 4":        "in.yaml:2: invalid YAML: did not find expected ','",
		"a: 1\n\nb: *gone":                  "in.yaml:3: invalid YAML: unknown anchor 'gone'",
		"{\n\"a\": 1\n\"b\": 2\n}":          "in.yaml:3: invalid JSON",
		"{\n\"a\": [1,\n":                   "in.yaml:2: invalid JSON: the text ends",
		"a: 1\nb: caf\xe9":                  "in.yaml:2: this is not UTF-8",
		"a: 1\n---\n- a":                    "in.yaml:3: expected an object, found a list",
		"kind: List\nitems:\n- {}\n- 3":     "in.yaml:4: expected an object, found a number",
		"kind: List\nitems: no":             "in.yaml:2: items must be a list",
		"a: .inf":                           "in.yaml:1: JSON has no infinite",
		"a: !!int hunter2":                  "in.yaml:1: the value does not fit its tag !!int",
		"a:\n  <<: 1":                       `in.yaml:2: "<<" merges`,
		"a: 1\nname: {{ .Values.name }}":    "in.yaml:2: a key must be text, found an object; if this is a template",
	} {
		_, err := Parse("in.yaml", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	documents, err := Parse("in.yaml", []byte("a: [\n---\ngood: true\n---\nb: 1\nb: 2\nc: .nan\n"))
	require.Error(t, err)
	assert.Regexp(t, `^in.yaml:1: .*\nin.yaml:6: .*\nin.yaml:7: .*$`, err.Error())
	assert.Equal(t, []object{{"good": true}}, objectsOf(documents))
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name < 'z'; name++ {
		bomb += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
	}
	longText := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 17) + "]"
	for _, c := range []struct {
		text string
		want error
	}{
		{nested(maxDepth), nil},
		{nested(maxDepth + 1), errTooDeep},
		{"b: " + nested(maxDepth), errTooDeep},
		{"b: " + strings.Repeat("[", 100_000), errTooDeep},
		{"a: &a [*a, *a]", errTooDeep},
		{bomb, errAliases},
		{longText, errAliases},
		{"a: [" + strings.Repeat("1,", maxEntries) + "]", errTooMany},
		{strings.Repeat(" ", maxFileBytes+1), errTooLarge},
		{strings.Repeat("a: 1\n", 1000), omitted(899)},
	} {
		_, err := Parse("in.yaml", []byte(c.text))
		assert.ErrorIs(t, err, c.want, "%.40s", c.text)
	}
}

func TestLineOf(t *testing.T) {
	document := parse(t, `kind: First
---
# note
metadata:
  labels:
    a: x
    a.b/c: z
webhooks:
- name: one
- name: two
  clientConfig:
    url: u
`)[1]
	for path, want := range map[string]int{
		"":                             4,
		"absent":                       4,
		"metadata.labels.a":            6,
		"metadata.labels.a.b/c":        7,
		"metadata.labels[a.b/c]":       7,
		`metadata.labels["a.b/c"]`:     7,
		"webhooks[1]":                  10,
		"webhooks[1].clientConfig.url": 12,
		"webhooks[1].clientConfig.ca":  11,
		"webhooks[7].name":             8,
	} {
		assert.Equal(t, want, document.LineOf(path), path)
	}
	item := parse(t, "{\"kind\": \"List\", \"items\": [\n{},\n{\n\"a\":\n[1,\n2]}]}")[1]
	assert.Equal(t, []int{3, 4, 6}, []int{item.Line, item.LineOf("a"), item.LineOf("a[1]")})
}

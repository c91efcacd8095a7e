package convert_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// fragments are what some language, or Pulumi, gives a meaning inside a string.
var fragments = []string{
	`"`, `""`, `"""`, `'`, `'''`, "`", `\`, `\\`, `\n`, `\u0041`, `\u000a`, `\N{DASH}`, "$", "$$", "${", "${a}", "$a", "$é", "$`a`", "{", "}",
	"{{", "%", "%s", "#", " #", ": ", "- ", "*/", "//", "---", "|", "&", "!", "<<", "~", "null", "yes", "0x1F", "1e3", "2026-01-05", "fn::",
	"a", "a", "b c", "é", "e\u0301", "日本", "😀", "\n", "\n", "\n", "\n\n", "\n  ", "\n\t", " ", "\t",
}

// invisible fragments keep a string from being a multi-line literal.
var invisible = []string{"\r", "\r\n", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\U000e0001"}

type random struct{ *rand.Rand }

func (r random) text() string {
	var text strings.Builder
	for range r.IntN(9) {
		if r.IntN(30) == 0 {
			text.WriteString(invisible[r.IntN(len(invisible))])
		}
		text.WriteString(fragments[r.IntN(len(fragments))])
	}
	return text.String()
}

func (r random) json(depth int) any {
	switch choice := r.IntN(4); {
	case depth == 0 || choice == 0:
		return []any{r.text(), r.text(), true, int64(r.Int32()), int64(-1 << 53), int64(1 << 31), 0.25, -1.5e-9}[r.IntN(8)]
	case choice == 1:
		list := []any{}
		for range r.IntN(4) {
			list = append(list, r.json(depth-1))
		}
		return list
	}
	fields := object{}
	for range r.IntN(4) {
		fields[r.text()] = r.json(depth - 1)
	}
	return fields
}

func configMap(name string, data object) object {
	return object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": name}, "data": data}
}

func policyOf(name string, definition object) object {
	return object{
		"apiVersion": "policy.open-cluster-management.io/v1", "kind": "Policy", "metadata": object{"name": name},
		"spec": object{"disabled": true, "policy-templates": []any{object{"objectDefinition": definition}}},
	}
}

// randomObjects have strings as typed values, and as the keys and values of free JSON.
func randomObjects(seed uint64) []object {
	r := random{rand.New(rand.NewPCG(seed, 0))}
	data, definition := object{}, object{"function": object{"fn::toJSON": "a"}, "holes": []any{nil, "a", []any{nil}}}
	for i := range 150 {
		data[fmt.Sprint("any", i)] = r.text()
		data[fmt.Sprint("lines", i)] = fragments[r.IntN(len(fragments))] + r.text() + "a\n" + r.text()
	}
	for i := range 30 {
		definition[fmt.Sprint("value", i)] = r.json(3)
	}
	return []object{configMap("random", data), policyOf("3-random", definition)}
}

// largeObjects are over 5,000 lines as YAML. Each would be too large for one method or one constant on the JVM.
func largeObjects() []object {
	var webhooks, templates []any
	for i := range 330 {
		webhooks = append(webhooks, object{
			"name": fmt.Sprintf("hook%d.example.com", i), "admissionReviewVersions": []any{"v1"}, "sideEffects": "None",
			"clientConfig": object{"url": fmt.Sprint("https://127.0.0.1:9/", i)},
			"rules":        []any{object{"apiGroups": []any{"none.example.com"}, "apiVersions": []any{"v1"}, "operations": []any{"CREATE"}, "resources": []any{"things"}}},
		})
	}
	data := object{"line": strings.Repeat("日", 22_000), "lines": strings.Repeat("a line with $dollars\n", 3200)}
	for i := range 400 {
		data[fmt.Sprint("key", i)] = "value"
		templates = append(templates, object{"number": int64(i)})
	}
	return []object{
		{"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": object{"name": "large"}, "webhooks": webhooks},
		configMap("large", data),
		policyOf("large", object{"spec": object{"object-templates": templates}}),
	}
}

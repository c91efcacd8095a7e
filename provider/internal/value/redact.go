package value

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// distinctive is the length from which a secret is recognised inside other text. A shorter one, such as "Fail",
// turns up by chance, so only its own place and whole words in messages are masked.
const distinctive = 8

const mask = "[secret]"

// Secrets are the texts of secret leaves, longest first, also as Go and JSON quote them.
type Secrets []string

// SecretsOf collects the secrets that the objects hold.
func SecretsOf(objects ...Object) Secrets {
	var texts Secrets
	collect := func(v any) any {
		switch v := v.(type) {
		case string:
			asGo := strconv.Quote(v)
			asJSON, _ := json.Marshal(v) // a string always marshals
			texts = append(texts, v, asGo[1:len(asGo)-1], string(asJSON[1:len(asJSON)-1]))
		case int64, float64:
			texts = append(texts, fmt.Sprint(v))
		}
		return v
	}
	for _, obj := range objects {
		if !Contains[Secret](obj) {
			continue
		}
		Transform(obj, func(v any) any {
			if secret, ok := v.(Secret); ok {
				Transform(secret.Value, collect)
			}
			return v
		})
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return text == "" })
}

// Within reports whether text gives a distinctive secret away.
func (s Secrets) Within(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return len(secret) >= distinctive && strings.Contains(text, secret) })
}

// Redact masks the secrets in a message.
func (s Secrets) Redact(message string) string {
	for _, secret := range s {
		if len(secret) >= distinctive {
			message = strings.ReplaceAll(message, secret, mask)
			continue
		}
		word := regexp.MustCompile(`(^|[^\w\[])` + regexp.QuoteMeta(secret) + `($|\W)`)
		message = word.ReplaceAllString(message, "${1}"+mask+"${2}")
	}
	return message
}

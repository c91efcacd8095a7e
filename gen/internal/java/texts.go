package java

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
)

// texts holds users' text while Pulumi's generator runs on placeholders. That generator lets \u002a/ end a comment,
// quotes strings as Go does, and spends most of its time parsing descriptions as Markdown.
type texts struct {
	escaped []string
}

var placeholder = regexp.MustCompile(`\$\d+\$`)

// The compiler reads \u escapes even in comments.
var javadoc = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "&#64;", `\u`, "&#92;u", "*/", "*&#47;")

// comment returns the placeholder of a description.
func (t *texts) comment(description string) string {
	description = strings.TrimSpace(description)
	if description == "" {
		return ""
	}
	return t.hold(javadoc.Replace(description))
}

// literal returns the placeholder of what goes between a string literal's quotes.
func (t *texts) literal(value string) string {
	quoted := jvm.Quote(value)
	return t.hold(quoted[1 : len(quoted)-1])
}

func (t *texts) hold(escaped string) string {
	t.escaped = append(t.escaped, escaped)
	return fmt.Sprintf("$%d$", len(t.escaped)-1)
}

// restore puts the text back. Each further line of a comment gets the indentation and the star of its first.
func (t *texts) restore(source []byte) []byte {
	var restored bytes.Buffer
	done := 0
	for _, match := range placeholder.FindAllIndex(source, -1) {
		index, _ := strconv.Atoi(string(source[match[0]+1 : match[1]-1]))
		line := source[bytes.LastIndexByte(source[:match[0]], '\n')+1:]
		indent := line[:len(line)-len(bytes.TrimLeft(line, " "))]
		restored.Write(source[done:match[0]])
		restored.WriteString(strings.ReplaceAll(t.escaped[index], "\n", "\n"+string(indent)+"* "))
		done = match[1]
	}
	restored.Write(source[done:])
	return restored.Bytes()
}

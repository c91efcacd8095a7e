package goapi

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/dave/jennifer/jen"
)

// isInvisible reports whether r could end a comment, be refused by the compiler, or disguise the code around it.
func isInvisible(r rune) bool {
	return r != '\t' && !unicode.IsGraphic(r)
}

// escapeInvisible rewrites such characters as JSON's escapes.
func escapeInvisible(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if !isInvisible(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// describe writes a description. A line that starts with "+" would be a marker or a build constraint.
func describe(g *jen.Group, description string) {
	for line := range strings.Lines(strings.TrimSpace(description)) {
		line = escapeInvisible(strings.TrimRightFunc(line, unicode.IsSpace))
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "+") {
			line = `\` + trimmed
		}
		comment(g, line)
	}
}

func mark(g *jen.Group, markers []string) {
	for _, marker := range markers {
		comment(g, escapeInvisible(marker))
	}
}

// comment is indented until it is formatted. gofmt takes one at the margin for prose, and turns the empty string
// of a CEL rule into a typographic quote.
func comment(g *jen.Group, line string) {
	g.Op(" ").Comment("// " + line)
}

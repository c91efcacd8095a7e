package printers

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/program"
)

// quote returns a literal for TypeScript, Java, C# and, once "$" is escaped, Kotlin.
func quote(text string) string {
	var literal strings.Builder
	literal.WriteByte('"')
	for _, r := range text {
		// Java reads \u escapes before it reads strings, so these need their short forms.
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			literal.WriteString(`\` + `"\nrt`[short:short+1])
		case unicode.IsPrint(r):
			literal.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&literal, `\u%04x`, unit)
			}
		}
	}
	literal.WriteByte('"')
	return literal.String()
}

// isMultiline reports whether text has a line break before its end.
func isMultiline(text string) bool { return strings.Contains(strings.TrimRight(text, "\n"), "\n") }

// isBlock reports whether text has several lines, and comes to no harm in a literal that keeps them: no margin to
// mistake for the code's, and nothing invisible for an editor to trim or convert.
func isBlock(text string) bool {
	return isMultiline(text) && !unicode.IsSpace(rune(text[0])) &&
		!strings.Contains(text+"\n", " \n") && !strings.Contains(text+"\n", "\t\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' })
}

// scalar prints a bool or a number. A number that is no integer always looks it.
func scalar(v *program.Value) string {
	number, isFloat := v.Scalar.(float64)
	if !isFloat {
		return fmt.Sprint(v.Scalar)
	}
	text := strconv.FormatFloat(number, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// isWide reports whether an Int needs more than 32 bits.
func isWide(v *program.Value) bool {
	whole, _ := v.Scalar.(int64)
	return whole > math.MaxInt32 || whole < math.MinInt32
}

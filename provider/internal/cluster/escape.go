package cluster

import (
	"fmt"
	"regexp"
)

var unfitForYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// escapeForYAML escapes the characters that JSON allows in a string, and that YAML refuses or takes for a line break.
// The server reads an apply as YAML.
func escapeForYAML(body []byte) []byte {
	return unfitForYAML.ReplaceAllFunc(body, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	})
}

package specs

import (
	"bytes"
	"fmt"
	"regexp"
)

// Replace edits what one of Pulumi's generators wrote: each old in the file becomes replacement. It is an error if
// there is none, so that a release of the generator with other text cannot quietly undo the edit.
func Replace(files map[string][]byte, name, old, replacement string) error {
	if !bytes.Contains(files[name], []byte(old)) {
		return notFound(name, old)
	}
	files[name] = bytes.ReplaceAll(files[name], []byte(old), []byte(replacement))
	return nil
}

// ReplacePattern is [Replace] for the matches of a pattern. The replacement is taken literally.
func ReplacePattern(files map[string][]byte, name string, old *regexp.Regexp, replacement string) error {
	if !old.Match(files[name]) {
		return notFound(name, old.String())
	}
	files[name] = old.ReplaceAllLiteral(files[name], []byte(replacement))
	return nil
}

// InsertBeforeLast puts text before the last mark in a file, and like [Replace] fails if there is none.
func InsertBeforeLast(files map[string][]byte, name, mark, text string) error {
	source := files[name]
	at := bytes.LastIndex(source, []byte(mark))
	if at < 0 {
		return notFound(name, mark)
	}
	files[name] = append(append(source[:at:at], text...), source[at:]...)
	return nil
}

// Remove drops a file, and like [Replace] fails if there is none.
func Remove(files map[string][]byte, name string) error {
	if _, found := files[name]; !found {
		return fmt.Errorf("the file %s is not among those that Pulumi's generator wrote", name)
	}
	delete(files, name)
	return nil
}

func notFound(name, text string) error {
	return fmt.Errorf("cannot edit %s: Pulumi's generator did not write %q there", name, text)
}

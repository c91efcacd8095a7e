package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// Parse returns the documents in data. The name is for [Document.File] and for errors.
func Parse(name string, data []byte) ([]Document, error) {
	if len(data) > maxFileBytes {
		return nil, fileError(name, errTooLarge)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fileError(name, err)
	}
	p := parser{file: name}
	for firstLine, section := range sections(text) {
		if p.stopped {
			break
		}
		p.linesBefore = firstLine - 1
		p.section(section)
	}
	return p.documents, errors.Join(p.problems...)
}

// parser gathers the documents and the problems of one file.
type parser struct {
	file      string
	documents []Document
	problems  []error
	// linesBefore turns a line of the current section into one of the file.
	linesBefore int
	// stopped is set once a limit is passed.
	stopped bool

	aliasValues, aliasBytes int
}

// report records a problem at a line of the current section.
func (p *parser) report(line int, err error) {
	if p.stopped {
		return
	}
	if len(p.problems) == maxProblems {
		err, p.stopped = errTooManyProblems, true
	}
	p.problems = append(p.problems, fmt.Errorf("%s:%d: %w", p.file, p.linesBefore+line, err))
}

func (p *parser) stop(line int, err error) {
	p.report(line, err)
	p.stopped = true
}

// sections yields the text between "---" lines with the number of its first line. Parsing them apart, as
// kubectl does, keeps one syntax error from hiding the next.
func sections(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, end, firstLine, number := 0, 0, 1, 0
		for line := range bytes.Lines(text) {
			number++
			if isSeparator(line) {
				if end > start && !yield(firstLine, text[start:end]) {
					return
				}
				start, firstLine = end+len(line), number+1
			}
			end += len(line)
		}
		yield(firstLine, text[start:])
	}
}

func isSeparator(line []byte) bool {
	rest, ok := bytes.CutPrefix(bytes.TrimPrefix(line, []byte(byteOrderMark)), []byte("---"))
	if !ok {
		return false
	}
	rest = bytes.TrimSpace(rest)
	return len(rest) == 0 || rest[0] == '#' && !bytes.ContainsRune(rest, '\r')
}

func (p *parser) section(text []byte) {
	// Files that were joined with cat keep their marks.
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if at := bytes.IndexFunc(text, isControl); at >= 0 || !utf8.Valid(text) {
		if at < 0 {
			at = bytes.IndexRune(text, utf8.RuneError)
		}
		p.stop(lineAt(text, at), errors.New("this is not UTF-8 text, or it holds a control character"))
		return
	}
	if mostEntries(text) > maxEntries {
		p.stop(1, errTooMany)
		return
	}
	trees, failure := syntaxTrees(text)
	if failure != nil {
		p.report(failure.line, failure.err)
	}
	for _, tree := range trees {
		known := len(p.problems)
		value, at := p.convert(tree, 0, false)
		if value != nil && !p.stopped && len(p.problems) == known {
			p.collect(value, at)
		}
	}
}

func isControl(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r'
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}

// syntaxError is a fault at a line of a section.
type syntaxError struct {
	line int
	err  error
}

// syntaxTrees reads text that starts with a brace as JSON and, failing that, as YAML in flow style.
func syntaxTrees(text []byte) ([]*yaml.Node, *syntaxError) {
	inner, braced := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	if !braced {
		return yamlTrees(text)
	}
	trees, notJSON := jsonTrees(text)
	if notJSON == nil || errors.Is(notJSON.err, errTooDeep) {
		return trees, notJSON
	}
	trees, notYAML := yamlTrees(text)
	if notYAML != nil && bytes.HasPrefix(bytes.TrimSpace(inner), []byte(`"`)) {
		return nil, notJSON
	}
	return trees, notYAML
}

// collect keeps an object, or the items of a list.
func (p *parser) collect(value any, at place) {
	object, ok := value.(map[string]any)
	if !ok {
		p.report(at.line-p.linesBefore, fmt.Errorf("expected an object, found %s", describe(value)))
		return
	}
	if !isList(object) {
		p.documents = append(p.documents, Document{File: p.file, Line: at.line, Object: object, place: at})
		return
	}
	places := at.child("items")
	items, ok := object["items"].([]any)
	if !ok && object["items"] != nil {
		p.report(places.line-p.linesBefore, fmt.Errorf("items must be a list, found %s", describe(object["items"])))
	}
	for i, item := range items {
		inheritType(item, object)
		p.collect(item, places.children[i])
	}
}

// isList tells a list from an object whose kind happens to end in "List": only the latter has a name.
func isList(object map[string]any) bool {
	kind, _ := object["kind"].(string)
	metadata, _ := object["metadata"].(map[string]any)
	name, _ := metadata["name"].(string)
	_, hasItems := object["items"]
	return kind == "List" || strings.HasSuffix(kind, "List") && hasItems && name == ""
}

// inheritType completes an item of a typed list, in which a server leaves out apiVersion and kind.
func inheritType(item any, list map[string]any) {
	object, ok := item.(map[string]any)
	kind, _ := list["kind"].(string)
	if !ok || kind == "List" {
		return
	}
	if object["kind"] == nil {
		object["kind"] = strings.TrimSuffix(kind, "List")
	}
	if object["apiVersion"] == nil && list["apiVersion"] != nil {
		object["apiVersion"] = list["apiVersion"]
	}
}

// describe names a value's type. The value itself may be secret.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "nothing"
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "text"
	case bool:
		return "a boolean"
	default:
		return "a number"
	}
}

package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// jsonTrees parses a stream of JSON values. The YAML parser cannot stand in: it refuses some of JSON's
// escapes, long keys and values that follow each other.
func jsonTrees(text []byte) ([]*yaml.Node, *syntaxError) {
	r := jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	r.decoder.UseNumber()
	var trees []*yaml.Node
	for r.skipToToken(); r.offset < len(text); r.skipToToken() {
		tree, err := r.value(0)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, &syntaxError{lineAt(text, len(bytes.TrimRight(text, " \t\r\n"))), errJSONEnds}
		} else if err != nil {
			return nil, &syntaxError{r.line, fmt.Errorf("invalid JSON: %w", err)}
		}
		trees = append(trees, tree)
	}
	return trees, nil
}

var errJSONEnds = errors.New("invalid JSON: the text ends inside a value")

type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	// line is the one that holds offset.
	offset, line int
}

// skipToToken moves the position to the start of the next token.
func (r *jsonReader) skipToToken() {
	next := len(r.text) - len(bytes.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:"))
	r.line += bytes.Count(r.text[r.offset:next], []byte("\n"))
	r.offset = next
}

func (r *jsonReader) token() (json.Token, error) {
	r.skipToToken()
	return r.decoder.Token()
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		return node, r.children(node, depth+1)
	case string:
		node.Tag, node.Style, node.Value = stringTag, yaml.DoubleQuotedStyle, token
	case nil:
		node.Tag = nullTag
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

// children reads up to the closing bracket. The decoder sees to it that keys and values alternate.
func (r *jsonReader) children(parent *yaml.Node, depth int) error {
	for r.decoder.More() {
		child, err := r.value(depth)
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, child)
	}
	_, err := r.token()
	return err
}

package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

func yamlTrees(text []byte) ([]*yaml.Node, *syntaxError) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var trees []*yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return trees, nil
		} else if err != nil {
			return nil, locate(text, err)
		}
		trees = append(trees, document.Content...)
	}
}

// locate finds the line of a YAML error, which the library gives only as text.
func locate(text []byte, err error) *syntaxError {
	line, problem := splitYAMLError(err)
	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return &syntaxError{max(line, 1), errTooDeep}
	case strings.HasPrefix(problem, "unknown anchor"):
		name := strings.TrimSuffix(strings.TrimPrefix(problem, "unknown anchor '"), "' referenced")
		line = lineAt(text, max(0, bytes.Index(text, []byte("*"+name))))
	case problem == "did not find expected key", problem == "did not find expected '-' indicator":
		// This names the start of the block. kubectl's parser names the stray line, counted from 0.
		if _, err := kubeyaml.YAMLToJSON(text); err != nil {
			line, _ = splitYAMLError(err)
		}
		line++
	case strings.HasPrefix(problem, "did not find expected ','"), strings.HasSuffix(problem, "node content"),
		strings.HasSuffix(problem, "<document start>"):
		line++ // The parser counts from 0, the scanner from 1.
	}
	line = min(max(line, 1), lineAt(text, len(bytes.TrimRight(text, "\r\n"))))
	return &syntaxError{line, fmt.Errorf("invalid YAML: %s%s", problem, likelyCause(text))}
}

// likelyCauses name what the parser's own words do not point to.
var likelyCauses = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`\{\{`), "if this is a template, render it first"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(?m)(^ *|:)\x{a0}`), "the text holds no-break spaces"},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fences"},
	{regexp.MustCompile(`(?m)^\s*//`), "comments start with #"},
}

func likelyCause(text []byte) string {
	for _, cause := range likelyCauses {
		if cause.sign.Match(text) {
			return "; " + cause.advice
		}
	}
	return ""
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func splitYAMLError(err error) (line int, problem string) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	return line, parts[2]
}

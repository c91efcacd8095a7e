package linting

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
)

// WriteText writes two lines for each finding, and a total.
func (r Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		source := "cluster"
		if f.File != "" {
			source = fmt.Sprintf("%s:%d", f.File, f.Line)
		}
		head := fmt.Sprintf("%s: %s [%s] %s", source, f.Severity, f.Rule, placeOf(f))
		fmt.Fprintf(out, "%s\n    %s\n", oneLine(head), oneLine(f.Message))
	}
	fmt.Fprintf(out, "%s, %s in %s\n", counted(r.Count(lint.Error), "error"),
		counted(r.Count(lint.Warning), "warning"), counted(r.Judged, "object"))
	return out.Flush()
}

func placeOf(f lint.Finding) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", f.Kind, path.Join(f.Namespace, f.Name), f.Path), ": ")
}

// oneLine keeps a manifest's text from starting a line of its own, or from steering the terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// WriteJSON writes the findings as one object.
func (r Report) WriteJSON(w io.Writer) error { return writeIndented(w, r) }

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// WriteSARIF writes SARIF 2.1.0, which code scanning services read.
func (r Report) WriteSARIF(w io.Writer) error {
	type object = map[string]any
	rules, results := []object{}, []object{}
	for _, rule := range lint.Rules {
		rules = append(rules, object{
			"id":                   rule.Name,
			"shortDescription":     object{"text": "Finds " + rule.Finds + "."},
			"fullDescription":      object{"text": rule.Consequence},
			"help":                 object{"text": rule.Fix},
			"defaultConfiguration": object{"level": rule.Severity},
		})
	}
	for _, f := range r.Findings {
		location := object{"logicalLocations": []object{{"fullyQualifiedName": placeOf(f)}}}
		if f.File != "" {
			location["physicalLocation"] = object{"artifactLocation": object{"uri": fileURI(f.File)}, "region": object{"startLine": f.Line}}
		}
		results = append(results, object{
			"ruleId": f.Rule, "level": f.Severity, "locations": []object{location},
			"message": object{"text": placeOf(f) + ": " + f.Message},
		})
	}
	driver := object{"name": "k8spolicy", "version": version.Version, "rules": rules}
	return writeIndented(w, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": driver}, "results": results}},
	})
}

func fileURI(file string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", path.Join("/", uri.Path)
	}
	return uri.String()
}

// Package csharp names the namespaces of a C# SDK, on which its emitter and the served schema must agree.
package csharp

import (
	"regexp"
	"strings"
)

// Namespaces takes a package's name, and the SDK path of each token module. It maps the name and each module to its
// part of a namespace.
func Namespaces(name string, modules map[string]string) map[string]string {
	spellings := map[string]string{
		"k8spolicy":             "K8sPolicy",
		"admissionregistration": "AdmissionRegistration",
		// These would hide a class that generated code names.
		"input": "InputApi", "output": "OutputApi", "system": "SystemApi",
	}
	wordStart := regexp.MustCompile(`^.|-.`)
	stage := regexp.MustCompile(`\d(alpha|beta)`)
	segment := func(word string) string {
		if spelling, ok := spellings[word]; ok {
			return spelling
		}
		word = strings.ReplaceAll(wordStart.ReplaceAllStringFunc(word, strings.ToUpper), "-", "")
		return stage.ReplaceAllStringFunc(word, func(match string) string { return strings.ToUpper(match[:2]) + match[2:] })
	}
	result := map[string]string{name: segment(name)}
	for module, dir := range modules {
		group, version, _ := strings.Cut(dir, "/")
		result[module] = segment(group) + "." + segment(version)
	}
	return result
}

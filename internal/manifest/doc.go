// Package manifest reads JSON and YAML files as kubectl reads them, and remembers where each value stood.
//
// [Read] finds the files and [Parse] reads one. Text is cut into documents at "---" lines, each becomes a
// syntax tree, and one converter turns trees of either syntax into plain values: map[string]any, []any,
// string, bool, int64, float64 and nil. No two values share memory, aliases included.
//
// Both functions report the problems at once, each as "file:line: message", and return the documents that had
// none beside the error. They return objects without a kind too, such as OpenAPI documents. [Input.Objects] reads
// Kubernetes objects only.
package manifest

package jvm_test

import (
	"crypto/sha512"
	"fmt"
	"strings"
)

// crd returns a definition in the group wide.example.com, with the given properties in YAML's flow style.
func crd(kind, properties string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.wide.example.com}
spec:
  group: wide.example.com
  scope: Cluster
  names: {kind: %[1]s, plural: %[2]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%[3]s}}}}]
`, kind, strings.ToLower(kind), properties)
}

// wideCRD has a type with 300 fields, and the widest that a data class can hold. Its patterns do not
// compress, so the package's parameter outgrows a JVM string constant.
func wideCRD() string {
	object := func(size int) string {
		fields := make([]string, size)
		for i := range fields {
			fields[i] = fmt.Sprintf(`f%d: {type: string, pattern: ".*|%x%x"}`, i, sha512.Sum512(fmt.Append(nil, size, i)), sha512.Sum512(fmt.Append(nil, i, size)))
		}
		return "{type: object, properties: {" + strings.Join(fields, ", ") + "}}"
	}
	return crd("Wide", fmt.Sprintf("spec: %s, status: %s", object(300), object(245)))
}

// namesakeCRDs have kinds and types that are named like what generated code imports.
func namesakeCRDs() string {
	var definitions []string
	for _, name := range []string{"Builder", "Lookup", "Wire", "In", "Overloads"} {
		definitions = append(definitions, crd(name, `spec: {type: object, properties: {count: {type: integer, format: int64}}}`))
	}
	return strings.Join(definitions, "---")
}

package golang

import (
	"bytes"
	"fmt"
	"path"
)

// trimMetadata speeds up the package of object metadata, which every build of a program waits for.
func trimMetadata(files map[string][]byte, layout layout) {
	name := path.Join(layout.root(), "meta/v1/pulumiTypes.go")
	if source, ok := files[name]; ok {
		files[name] = dropIdleImport(hideAnyOutput(source), layout)
	}
}

// hideAnyOutput makes the accessors of object metadata return the interface pulumi.Output for untyped JSON, which is
// only managedFields[].fieldsV1. The methods of pulumi.AnyOutput instantiate some 8,000 generic functions in every
// package that can reach that type, and every package and program reaches metadata: it is most of a cold build.
func hideAnyOutput(source []byte) []byte {
	source = bytes.ReplaceAll(source, []byte("() pulumi.AnyOutput {\n"), []byte("() pulumi.Output {\n"))
	return bytes.ReplaceAll(source, []byte("}).(pulumi.AnyOutput)\n"), []byte("})\n"))
}

// dropIdleImport lets a file of types compile beside the SDK's internal package, and not after it.
func dropIdleImport(source []byte, layout layout) []byte {
	source = bytes.Replace(source, fmt.Appendf(nil, "\t%q\n", path.Join(layout.module(), layout.root(), "internal")), nil, 1)
	return bytes.Replace(source, []byte("var _ = internal.GetEnvOrDefault\n\n"), nil, 1)
}

// forbidInlining marks every method. The compiler would copy each into the wrapper for its pointer type, which costs
// a fifth of the build and gains nothing at run time, since the methods work by reflection.
func forbidInlining(files map[string][]byte) {
	for name, source := range files {
		if path.Ext(name) != ".go" {
			continue
		}
		marked := make([]byte, 0, len(source)+len(source)/8)
		documented := false
		for line := range bytes.Lines(source) {
			if bytes.HasPrefix(line, []byte("func (")) {
				if documented {
					marked = append(marked, "//\n"...)
				}
				marked = append(marked, "//go:noinline\n"...)
			}
			marked = append(marked, line...)
			documented = bytes.HasPrefix(line, []byte("//"))
		}
		files[name] = marked
	}
}

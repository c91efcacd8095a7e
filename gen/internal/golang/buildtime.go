package golang

import (
	"bytes"
	"errors"
	"fmt"
	"path"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// trimMetadata speeds up the package of object metadata, which every build of a program waits for.
func trimMetadata(files map[string][]byte, layout layout, api *model.API) error {
	name := path.Join(layout.root(), layout.packages["meta/v1"], "pulumiTypes.go")
	err := dropUnusedImport(files, name, layout)
	if field := api.Types["meta/v1:ManagedFieldsEntry"].Field("fieldsV1"); field != nil && field.Shape.Form == model.JSON {
		err = errors.Join(err, hideAnyOutput(files, name))
	}
	return err
}

// hideAnyOutput makes the accessors of object metadata return the interface pulumi.Output for untyped JSON, which is
// only managedFields[].fieldsV1. The methods of pulumi.AnyOutput instantiate some 8,000 generic functions in every
// package that can reach that type, and every package and program reaches metadata: it is most of a cold build.
func hideAnyOutput(files map[string][]byte, name string) error {
	return errors.Join(
		specs.Replace(files, name, "() pulumi.AnyOutput {\n", "() pulumi.Output {\n"),
		specs.Replace(files, name, "}).(pulumi.AnyOutput)\n", "})\n"),
	)
}

// dropUnusedImport lets a file of types compile in parallel with the SDK's internal package, and not after it.
func dropUnusedImport(files map[string][]byte, name string, layout layout) error {
	return errors.Join(
		specs.Replace(files, name, fmt.Sprintf("\t%q\n", path.Join(layout.module, layout.root(), "internal")), ""),
		specs.Replace(files, name, "var _ = internal.GetEnvOrDefault\n\n", ""),
	)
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

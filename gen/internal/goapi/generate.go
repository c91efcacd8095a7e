package goapi

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Generate returns a Go package for each version of each group. It has no use for the Pulumi schema.
func Generate(pkg *schema.Package, _ pschema.PackageSpec) (map[string][]byte, error) {
	folders, modules := map[string][]model.Kind{}, pkg.Modules()
	for _, kind := range pkg.API.Kinds {
		folder := modules[strings.Split(pkg.Token(kind, schema.Plain), ":")[1]]
		folders[folder] = append(folders[folder], kind)
	}
	files := map[string][]byte{}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		p, err := newPlan(path.Base(folder), pkg.API, folders[folder])
		if err != nil {
			return nil, err
		}
		for name, file := range map[string]*jen.File{
			"groupversion_info.go":     p.registerFile(),
			"types.go":                 p.typesFile(),
			"unknown_fields.go":        p.unknownFieldsFile(),
			"zz_generated.deepcopy.go": p.deepCopyFile(),
		} {
			if file == nil {
				continue
			}
			var content bytes.Buffer
			if err := file.Render(&content); err != nil {
				return nil, fmt.Errorf("%s/%s: %w", folder, name, err)
			}
			files[folder+"/"+name] = content.Bytes()
		}
	}
	return files, nil
}

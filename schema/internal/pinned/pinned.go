// Package pinned holds the sources of the built-in groups, and merges them.
//
// specs/ has OpenAPI documents that "make specs" captures from real API servers. No one server describes both the
// oldest and the newest versions, so there are several. models/ has the kinds that no obtainable server describes.
// The programs link only the result, schema/builtin.json, which "make builtin" writes.
package pinned

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/jsonschema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/openapi"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

//go:embed */*.json
var sources embed.FS

// Merged returns the model of the built-in groups as JSON. The servers win over the models in a conflict.
func Merged() ([]byte, error) {
	var documents []manifest.Document
	var models []*model.API
	err := errors.Join(
		each("specs/*.json", func(name string, data []byte) error {
			parsed, err := manifest.Parse(name, data)
			documents = append(documents, parsed...)
			return err
		}),
		each("models/*.json", func(_ string, data []byte) error {
			models = append(models, &model.API{})
			return json.Unmarshal(data, models[len(models)-1])
		}),
	)
	if err != nil {
		return nil, err
	}
	served, err := openapi.Read(documents, jsonschema.Options{})
	if err != nil {
		return nil, err
	}
	api := graph.Merge(append([]*model.API{served}, models...)...)
	markEnums(api)
	api.Types = graph.Used(api)
	if err := graph.Check(api); err != nil {
		return nil, err
	}
	names.EscapeFields(api, nil)
	data, err := json.MarshalIndent(api, "", "")
	return append(data, '\n'), err
}

func each(pattern string, read func(name string, data []byte) error) error {
	files, err := fs.Glob(sources, pattern)
	for _, name := range files {
		data, failure := sources.ReadFile(name)
		err = errors.Join(err, failure, read(name, data))
	}
	return err
}

package program

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Package is a Pulumi package as its SDKs show it.
type Package struct {
	*schema.Package
	Spec pschema.PackageSpec
	// Paths maps the module of a token to its path in SDKs.
	Paths map[string]string
	// Dir holds the folder of each language's SDK. It is empty where that is not known.
	Dir string
	// Clone is the clone of this project that Dir is in, if it is in one.
	Clone string
}

// NewPackage takes the schema that the package's SDKs were made from.
func NewPackage(pkg *schema.Package, schemaJSON []byte) (*Package, error) {
	p := &Package{Package: pkg, Paths: pkg.Modules()}
	if err := json.Unmarshal(bytes.TrimPrefix(schemaJSON, []byte("\ufeff")), &p.Spec); err != nil {
		return nil, err
	}
	if p.Spec.Name != pkg.Name {
		return nil, fmt.Errorf("schema.json describes another provider's package, %q", p.Spec.Name)
	}
	return p, nil
}

// Locate returns a token's path in SDKs, such as "policy/v1", and its name.
func (p *Package) Locate(token string) (path, name string) {
	parts := strings.Split(token, ":")
	return p.Paths[parts[1]], parts[2]
}

// Bare returns the package's name as an identifier.
func (p *Package) Bare() string { return strings.ReplaceAll(p.Name, "-", "") }

// kind finds a kind that the SDKs have a resource for.
func (p *Package) kind(apiVersion, name string) (model.Kind, bool) {
	for _, kind := range p.API.Kinds {
		if kind.Name == name && kind.APIVersion() == apiVersion {
			_, generated := p.Spec.Resources[p.Token(kind, schema.Plain)]
			return kind, generated
		}
	}
	return model.Kind{}, false
}

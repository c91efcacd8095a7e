// Package specs holds what the emitters share in handling a Pulumi schema.
package specs

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/blang/semver"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// Tool is the name that generated files give for their maker.
const Tool = "k8spolicy"

// TokenName returns the last part of a type token.
func TokenName(token string) string { return token[strings.LastIndex(token, ":")+1:] }

// SetLanguage replaces the spec's options for a language.
func SetLanguage(spec *pschema.PackageSpec, language string, options any) error {
	encoded, err := json.Marshal(options)
	if spec.Language == nil {
		spec.Language = map[string]pschema.RawMessage{}
	}
	spec.Language[language] = encoded
	return err
}

// Bind resolves a spec's references. Generators change the result, so each needs its own.
//
// It goes by way of a partial package, since that skips the check against Pulumi's metaschema, which takes as long
// as most generators do. The tests make that check.
func Bind(spec pschema.PackageSpec) (*pschema.Package, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	var partial pschema.PartialPackageSpec
	if err := json.Unmarshal(encoded, &partial); err != nil {
		return nil, err
	}
	unbound, err := pschema.ImportPartialSpec(partial, nil, Loader{})
	if err != nil {
		return nil, err
	}
	return unbound.Definition()
}

// Loader refuses to load other packages. Ours refer to none, and Pulumi's default loader listens on a socket.
type Loader struct{}

func noPackage(name string) error { return fmt.Errorf("the schema refers to the package %q", name) }

// LoadPackage implements [pschema.Loader].
func (Loader) LoadPackage(name string, _ *semver.Version) (*pschema.Package, error) {
	return nil, noPackage(name)
}

// LoadPackageV2 implements [pschema.Loader].
func (Loader) LoadPackageV2(_ context.Context, wanted *pschema.PackageDescriptor) (*pschema.Package, error) {
	return nil, noPackage(wanted.Name)
}

// LoadPackageReference implements [pschema.ReferenceLoader].
func (Loader) LoadPackageReference(name string, _ *semver.Version) (pschema.PackageReference, error) {
	return nil, noPackage(name)
}

// LoadPackageReferenceV2 implements [pschema.ReferenceLoader].
func (Loader) LoadPackageReferenceV2(_ context.Context, wanted *pschema.PackageDescriptor) (pschema.PackageReference, error) {
	return nil, noPackage(wanted.Name)
}

// Package specs holds what the emitters share in handling a Pulumi schema.
package specs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/blang/semver"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// Tool is the name that generated files give for their maker.
const Tool = "k8spolicy"

// Modules maps the module of each token to its path in SDKs: "policy.open-cluster-management.io/v1" to "ocm/v1".
func Modules(pkg *schema.Package) map[string]string { return pkg.Modules() }

// SetLanguage replaces the spec's options for a language.
func SetLanguage(spec *pschema.PackageSpec, language string, options any) error {
	encoded, err := json.Marshal(options)
	if spec.Language == nil {
		spec.Language = map[string]pschema.RawMessage{}
	}
	spec.Language[language] = encoded
	return err
}

// Bind checks a spec and resolves its references. Generators change the result, so each needs its own.
func Bind(spec pschema.PackageSpec) (*pschema.Package, error) {
	bound, diagnostics, err := pschema.BindSpec(spec, Loader{}, pschema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if diagnostics.HasErrors() {
		return nil, errors.Join(diagnostics.Errs()...)
	}
	return bound, nil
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

package python

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// parameterizedRuntime are the releases of Pulumi's runtime that are known to have register_package.
const parameterizedRuntime = ">=3.272.0,<4.0.0"

const getPackage = `
async def get_package():
    return await pulumi.runtime.register_package(
        base_provider_name=%q,
        base_provider_version=%q,
        base_provider_download_url="",
        package_name=%q,
        package_version=get_version(),
        base64_parameter=%q,
    )
`

// registerThroughRuntime replaces the end of _utilities.py, which registers a parameterized package by way of a
// private function that current runtimes no longer have.
func registerThroughRuntime(utilities []byte, spec pschema.PackageSpec) ([]byte, error) {
	start, _, found := bytes.Cut(utilities, []byte("\n_package_lock = "))
	if !found {
		return nil, errors.New("_utilities.py does not register the package as expected")
	}
	base, parameter := spec.Parameterization.BaseProvider, spec.Parameterization.Parameter
	return fmt.Appendf(start, getPackage, base.Name, base.Version, spec.Name, base64.StdEncoding.EncodeToString(parameter)), nil
}

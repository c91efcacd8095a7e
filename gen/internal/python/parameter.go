package python

import (
	"encoding/base64"
	"fmt"
	"regexp"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// parameterizedRuntime are the releases of Pulumi's runtime that are known to have register_package.
const parameterizedRuntime = ">=3.272.0,<4.0.0"

const getPackage = `
async def get_package():
    return await pulumi.runtime.register_package(
        base_provider_name=%q,
        base_provider_version=%q,
        base_provider_download_url=%q,
        package_name=%q,
        package_version=%q,
        base64_parameter=%q,
    )
`

// registerThroughRuntime replaces the end of _utilities.py, which registers a parameterized package by way of a
// private function that current runtimes no longer have.
func registerThroughRuntime(files map[string][]byte, utilities string, spec pschema.PackageSpec) error {
	base, parameter := spec.Parameterization.BaseProvider, base64.StdEncoding.EncodeToString(spec.Parameterization.Parameter)
	return specs.ReplacePattern(files, utilities, regexp.MustCompile(`(?s)\n_package_lock = .*`),
		fmt.Sprintf(getPackage, base.Name, base.Version, spec.PluginDownloadURL, spec.Name, spec.Version, parameter))
}

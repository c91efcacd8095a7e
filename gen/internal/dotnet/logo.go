package dotnet

import (
	"embed"
	"errors"
	"net/http"
	"regexp"
	"sync"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// logoScheme is a URL scheme that is answered from memory. The generator always downloads a logo, with Go's default
// client, and fails if it cannot.
const logoScheme = "k8spolicy-no-logo"

var registerLogoScheme = sync.OnceValue(func() error {
	transport, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return errors.New("cannot keep the C# generator offline: http.DefaultTransport was replaced")
	}
	transport.RegisterProtocol(logoScheme, http.NewFileTransportFS(embed.FS{}))
	return nil
})

func withoutLogo(spec *pschema.PackageSpec) error {
	spec.LogoURL = logoScheme + ":///logo.png"
	return registerLogoScheme()
}

// removeLogo drops the empty download, and what the project file says of it.
func removeLogo(files map[string][]byte, project string) error {
	return errors.Join(
		specs.Remove(files, "logo.png"),
		specs.ReplacePattern(files, project, regexp.MustCompile(` *<PackageIcon>.*\n`), ""),
		specs.ReplacePattern(files, project, regexp.MustCompile(`(?s) *<ItemGroup>\s*<None Include="logo.png">.*?</ItemGroup>\n\n`), ""),
	)
}

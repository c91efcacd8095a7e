package dotnet

import (
	"embed"
	"errors"
	"net/http"
	"path"
	"regexp"
	"sync"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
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
func removeLogo(files map[string][]byte) {
	delete(files, "logo.png")
	mentions := regexp.MustCompile(`(?s) *<PackageIcon>.*?\n| *<ItemGroup>\s*<None Include="logo.png">.*?</ItemGroup>\n\n`)
	for name, content := range files {
		if path.Ext(name) == ".csproj" {
			files[name] = mentions.ReplaceAll(content, nil)
		}
	}
}

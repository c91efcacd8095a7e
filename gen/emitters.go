package gen

import (
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/dotnet"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/goapi"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/golang"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/java"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/kotlin"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/nodejs"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/python"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// emitter returns a language's files by their paths inside its folder. The spec is its own to change.
type emitter func(pkg *schema.Package, spec pschema.PackageSpec) (map[string][]byte, error)

func emitters() map[string]emitter {
	return map[string]emitter{
		"dotnet": dotnet.Generate,
		"go":     golang.Generate,
		"goapi":  goapi.Generate,
		"java":   java.Generate,
		"kotlin": kotlin.Generate,
		"nodejs": nodejs.Generate,
		"python": python.Generate,
	}
}

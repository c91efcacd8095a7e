package schema

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
)

const argsUsage = "usage: pulumi package add k8spolicy PATH... [-- --name NAME --group GROUP]"

// FromArgs returns the package for the arguments of "pulumi package add": paths, --name and --group, as the gen
// command takes them. Without a name, the package is named after the owner of its groups.
func FromArgs(args []string) (*Package, error) {
	var sources Sources
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&sources.Name, "name", "", "")
	flags.StringSliceVar(&sources.Groups, "group", nil, "")
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, argsUsage)
	}
	if sources.Paths = flags.Args(); len(sources.Paths) == 0 {
		return nil, errors.New("name a file or a folder of CustomResourceDefinitions\n" + argsUsage)
	}
	pkg, err := Load(sources)
	if err != nil || sources.Name != "" {
		return pkg, err
	}
	var owners []string
	for _, kind := range pkg.API.Kinds {
		owners = append(owners, names.Package(graph.Group(kind)))
	}
	slices.Sort(owners)
	if owners = slices.Compact(owners); len(owners) > 1 {
		return nil, fmt.Errorf("the package could be called any of %q: give it a name\n%s", owners, argsUsage)
	}
	pkg.Name = owners[0]
	pkg.Parameter, err = pkg.encode()
	return pkg, err
}

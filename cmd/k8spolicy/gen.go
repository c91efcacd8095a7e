package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/gotypes"
)

// maxListed is how many stale files --check names.
const maxListed = 20

type genOptions struct {
	sources   schema.Sources
	goTypes   []string
	cluster   clusterFlags
	languages []string
	out       string
	check     bool
}

func newGenCommand() *cobra.Command {
	var o genOptions
	cmd := &cobra.Command{
		Use:   "gen [PATH...] --lang LANGUAGES --out DIR",
		Short: "Generate typed Pulumi SDKs from Kubernetes API definitions",
		Long: `Generate typed Pulumi SDKs from OpenAPI documents, CustomResourceDefinitions, Go types or a cluster.

A PATH is a file, a folder or "-"; its content says what it is. With no source, the built-in groups are used.
The command writes DIR/schema.json and DIR/<language>/, and replaces or removes only files that it wrote.
DIR/names.json keeps the names from one run to the next: commit it, and rename types there if you like.`,
		Example: `  k8spolicy gen --lang nodejs,python --out sdks
  k8spolicy gen crds/ --name kyverno --lang all --out sdks/kyverno
  k8spolicy gen crds/ --name kyverno --kind ClusterPolicy --package-version 1.2.0 --npm-name @acme/kyverno --lang nodejs --out sdk
  k8spolicy gen --cluster --group cert-manager.io --name cert-manager --lang go --out sdks/cert-manager
  k8spolicy gen crds/ --name kyverno --lang nodejs --out sdks/kyverno --check`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.languages, "lang", nil, "languages: "+strings.Join(gen.Languages(), ", ")+"; or all, for every Pulumi SDK. typescript means nodejs, and csharp means dotnet")
	flags.StringVar(&o.out, "out", "", "the output folder")
	o.sources.AddFlags(flags)
	flags.StringArrayVar(&o.goTypes, "go-types", nil, "a Go API package, as a folder or an import path; repeat it for more")
	flags.BoolVar(&o.check, "check", false, "write nothing, and exit with 1 if the output folder is not up to date")
	o.cluster.offer(cmd, "read the groups from a cluster")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	complete(cmd, "lang", fixed(append(gen.Languages(), "all")...))
	complete(cmd, "share", fixed(string(schema.ShareByShape), string(schema.ShareByField)))
	return cmd
}

func (o *genOptions) run(cmd *cobra.Command, paths []string) error {
	if o.out == "" {
		return errors.New("name the output folder with --out")
	}
	pkg, err := o.load(cmd, paths)
	if err != nil {
		return err
	}
	if warning := pkg.NameWarning(); warning != "" {
		o.sources.Warn(warning)
	}
	files, err := gen.Generate(pkg, expandLanguages(o.languages))
	if err != nil {
		return err
	}
	if o.check {
		return o.report(cmd, files)
	}
	if err := files.Write(o.out); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Generated the package %s in %s (kinds: %d, files: %d)\n", pkg.Name, o.out, len(pkg.API.Kinds), len(files))
	return err
}

func (o *genOptions) load(cmd *cobra.Command, paths []string) (pkg *schema.Package, err error) {
	o.sources.Paths, o.sources.Stdin, o.sources.Folder = paths, cmd.InOrStdin(), o.out
	o.sources.Warn = func(message string) { cmd.PrintErrln("warning:", message) }
	if o.cluster.wanted {
		if o.sources.Documents, err = o.cluster.openAPI(cmd.Context(), o.sources.Groups); err != nil {
			return nil, err
		}
	}
	if len(o.goTypes) > 0 {
		api, err := gotypes.Load(cmd.Context(), o.goTypes)
		if err != nil {
			return nil, err
		}
		o.sources.Models = append(o.sources.Models, api)
	}
	return schema.Load(o.sources)
}

// expandLanguages leaves goapi out of "all", since it is not a Pulumi SDK.
func expandLanguages(languages []string) []string {
	if !slices.Contains(languages, "all") {
		return languages
	}
	without := func(list []string, name string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(language string) bool { return language == name })
	}
	return append(without(languages, "all"), without(gen.Languages(), "goapi")...)
}

func (o *genOptions) report(cmd *cobra.Command, files gen.Files) error {
	stale, err := files.Check(o.out)
	if err != nil || len(stale) == 0 {
		return err
	}
	if len(stale) > maxListed {
		stale = append(stale[:maxListed], fmt.Sprintf("and %d more", len(stale)-maxListed))
	}
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%s is not up to date; run the same command without --check. These differ:\n  %s\n",
		o.out, strings.Join(stale, "\n  "))
	return errFound
}

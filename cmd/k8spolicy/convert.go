package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/convert"
)

func newConvertCommand() *cobra.Command {
	var options convert.Options
	cmd := &cobra.Command{
		Use:   "convert PATH... --lang L --out DIR",
		Short: "Turn manifests into a Pulumi project",
		Long: `Write a Pulumi project that declares the objects in manifests with the typed SDKs. A PATH is a file, a folder or -.
Objects of other kinds are listed as left out. It needs no cluster, and never replaces a file.`,
		Example: `  k8spolicy convert policies/ --lang typescript --out guardrails
  helm get manifest gatekeeper | k8spolicy convert - --lang kotlin --import --out gatekeeper
  k8spolicy convert kyverno.yaml --sdk sdks/kyverno --lang python --out policies`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			options.Warn = func(message string) { cmd.PrintErrln("warning:", message) }
			project, err := convert.FromManifests(paths, cmd.InOrStdin(), options)
			if err != nil {
				return err
			}
			return writeProject(cmd, project, options.Dir)
		},
	}
	registerLanguage(cmd, &options.Language, "the project's language")
	cmd.Flags().StringVar(&options.Dir, "out", "", "the project's folder")
	cmd.Flags().BoolVar(&options.Import, "import", false, "take over the live objects on the first update, instead of creating them")
	cmd.Flags().StringArrayVar(&options.SDKs, "sdk", nil, "a folder that gen wrote, whose kinds are converted too; repeat it for more")
	cobra.CheckErr(cmd.MarkFlagRequired("lang"))
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func registerLanguage(cmd *cobra.Command, language *string, usage string) {
	cmd.Flags().StringVar(language, "lang", "", usage+": "+strings.Join(convert.Languages(), ", "))
	complete(cmd, "lang", convert.Languages)
}

func writeProject(cmd *cobra.Command, project *convert.Project, dir string) error {
	if dir == "" || dir == "-" {
		return errors.New("a project has several files: --out must name a folder")
	}
	if err := project.Write(); err != nil {
		return err
	}
	cmd.PrintErrf("wrote %d resources to %s. Next:\n  %s\n", project.Resources, dir, strings.Join(project.Steps, "\n  "))
	return nil
}

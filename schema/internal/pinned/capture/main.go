// Command capture starts a control plane and saves what its OpenAPI document says of some groups.
//
// Usage: capture PROGRAMS OUTPUT_FOLDER GROUP[/KIND]...
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/controlplane"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/openapi"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: capture PROGRAMS OUTPUT_FOLDER GROUP[/KIND]...")
	}
	server, err := controlplane.Start(os.Args[1])
	if err == nil {
		err = errors.Join(capture(server, os.Args[2], os.Args[3:]), server.Stop())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func capture(server *controlplane.Server, folder string, wanted []string) error {
	client, err := discovery.NewDiscoveryClientForConfig(server.Config)
	if err != nil {
		return err
	}
	info, err := client.ServerVersion()
	if err != nil {
		return err
	}
	release, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return err
	}
	// Version 2 is the one that every server has.
	whole, err := client.RESTClient().Get().AbsPath("/openapi/v2").SetHeader("Accept", "application/json").DoRaw(context.Background())
	if err != nil {
		return err
	}
	var selections []graph.Selection
	for _, text := range wanted {
		group, kind, _ := strings.Cut(text, "/")
		selections = append(selections, graph.Selection{Groups: []string{group}, Kinds: strings.Fields(kind)})
	}
	pruned, err := openapi.Prune(whole, selections, "v"+release.String())
	if err != nil {
		return err
	}
	name := fmt.Sprintf("kubernetes-%d.%d.json", release.Major(), release.Minor())
	return os.WriteFile(filepath.Join(folder, name), append(pruned, '\n'), 0o644)
}

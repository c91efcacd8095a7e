// Command pulumi-resource-k8spolicy is the provider plugin, which the Pulumi engine starts.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/provider"
)

func main() {
	if slices.Contains(os.Args[1:], "--version") {
		fmt.Println(version.Version)
		return
	}
	if err := provider.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// Command pulumi-resource-k8spolicy is the provider plugin, which the Pulumi engine starts.
package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/provider"
)

func main() {
	if slices.Contains(os.Args[1:], "--version") {
		fmt.Println(version.Version)
		return
	}
	// The heap is small and a run is short, so collecting less often costs little memory.
	debug.SetGCPercent(200)
	if err := provider.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

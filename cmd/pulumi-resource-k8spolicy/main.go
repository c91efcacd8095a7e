// Command pulumi-resource-k8spolicy is the provider plugin, which the Pulumi engine starts.
package main

import (
	"flag"
	"fmt"
	"k8s.io/klog/v2"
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
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "This is a provider plugin, which Pulumi starts. To install it:")
		fmt.Fprintln(os.Stderr, "  pulumi plugin install resource k8spolicy", version.Version, "--file", os.Args[0])
	}
	// The heap is small and a run is short, so collecting less often costs little memory.
	debug.SetGCPercent(200)
	klog.SetLogger(klog.Logger{}) // The server's code logs what lint's findings already say.
	if err := provider.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

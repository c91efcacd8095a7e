// Command pulumi-analyzer-k8spolicy is a policy pack. Pass its path to pulumi's --policy-pack.
package main

import (
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"k8s.io/klog/v2"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/heap"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/analyzer"
)

func main() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "--version":
		fmt.Println(version.Version)
	case len(os.Args) < 2 || os.Args[1] == "--help" || os.Args[1] == "-h":
		fmt.Fprintf(os.Stderr, "This is a policy pack, which Pulumi starts:\n  pulumi preview --policy-pack %s\n", os.Args[0])
		os.Exit(2)
	default:
		if err := serve(); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
	}
}

func serve() error {
	heap.Pad()
	// The engine shows what a plugin logs, and the server's code may log the objects that it sees.
	klog.SetLogger(klog.Logger{})
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterAnalyzerServer(server, analyzer.New())
		return nil
	}})
	if err != nil {
		return err
	}
	fmt.Println(handle.Port)
	return <-handle.Done
}

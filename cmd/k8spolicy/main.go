// Command k8spolicy generates SDKs, checks manifests and lists a cluster's objects for import.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/report"
)

// errFound ends a command with status 1 after it has printed a finding, a denial or a difference.
// Any other error is unusable input or usage: it is printed, and the status is 2.
var errFound = errors.New("found a problem")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	// A second interrupt kills a command that is not watching the context.
	context.AfterFunc(ctx, stop)
	err := newRootCommand().ExecuteContext(ctx)
	switch {
	case errors.Is(err, errFound):
		os.Exit(1)
	case err != nil:
		report.Error(os.Stderr, err)
		os.Exit(2)
	}
}

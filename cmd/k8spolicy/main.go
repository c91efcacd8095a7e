// Command k8spolicy generates SDKs, checks manifests and lists a cluster's objects for import.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/checker/report"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/heap"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/noquery"
)

// errFound ends a command with status 1 after it has printed a finding, a denial or a difference.
// Any other error is unusable input or usage: it is printed, and the status is 2.
var errFound = errors.New("found a problem")

// interruptedStatus is what a shell reports of a program that Ctrl-C ended.
const interruptedStatus = 130

func main() {
	noquery.Done()
	heap.Pad()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	// A second interrupt kills a command that is not watching the context.
	context.AfterFunc(ctx, stop)
	err := newRootCommand().ExecuteContext(ctx)
	switch {
	case errors.Is(err, errFound):
		os.Exit(1)
	case err != nil && ctx.Err() != nil:
		report.Error(os.Stderr, errors.New("interrupted"))
		os.Exit(interruptedStatus)
	case err != nil:
		report.Error(os.Stderr, err)
		os.Exit(2)
	}
}

// interruptible returns as soon as the context ends, even from work that waits for standard input or is inside a library.
// The work is left to end with the process, so it must write no file.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, nothing T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nothing, ctx.Err()
	}
}

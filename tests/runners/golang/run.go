// Package golang runs a Go project through the Automation API, which needs no language host.
package golang

import (
	"context"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// UpAndExit updates the stack that the first argument names, of the project in the working directory.
// Called from an init function, it takes the place of a program's main.
func UpAndExit(program pulumi.RunFunc) {
	ctx := context.Background()
	stack, err := auto.SelectStackLocalSource(ctx, os.Args[1], ".", auto.Program(program))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := stack.Up(ctx, optup.ProgressStreams(os.Stdout)); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

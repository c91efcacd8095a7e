// Command demo runs the examples against a throwaway control plane, with a throwaway Pulumi state.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/controlplane"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/sandbox"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	root, err := sandbox.Root()
	if err != nil {
		return err
	}
	say("Starting etcd and kube-apiserver on loopback")
	cluster, err := controlplane.Start(filepath.Join(root, ".tools", "bin"))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "k8spolicy-demo-")
	defer func() {
		say("Stopping the cluster and removing its files")
		err = errors.Join(err, cluster.Stop(), os.RemoveAll(dir))
	}()
	if err != nil {
		return err
	}
	d := &demo{ctx: ctx, root: root, dir: dir, env: sandbox.Environment(root, dir, cluster.Kubeconfig), certificate: cluster.Config.CAData}
	d.deployExample()
	d.catchWeakening()
	d.rollOut()
	d.catchMistakes()
	d.destroyExample()
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return d.err
}

func say(text string) { fmt.Printf("\n==> %s\n", text) }

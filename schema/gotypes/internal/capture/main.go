// Capture pins the built-in kinds that are read from Go types, so that no program has to load Go packages for them.
// It runs in the root of the checkout, and writes a model for each source into the folder that it is given.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/gotypes"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: capture FOLDER")
	}
	files, err := capture(context.Background())
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(os.Args[1], name), content, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func capture(ctx context.Context) (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, load := range map[string]func(context.Context) (*model.API, error){
		"ocm.json":                       loadOCM,
		"mutating-admission-policy.json": loadMutatingAdmissionPolicy,
	} {
		api, err := load(ctx)
		if err != nil {
			return nil, err
		}
		content, err := json.MarshalIndent(api, "", " ")
		if err != nil {
			return nil, err
		}
		files[name] = append(content, '\n')
	}
	return files, nil
}

// download loads a pattern, after the go command has fetched what that takes.
func download(ctx context.Context, pattern string) (*model.API, error) {
	if out, err := exec.CommandContext(ctx, "go", "list", "-deps", pattern).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("downloading %s: %w\n%s", pattern, err, out)
	}
	return gotypes.Load(ctx, []string{pattern})
}

// loadOCM works in the module that pins the propagator.
func loadOCM(ctx context.Context) (api *model.API, err error) {
	if err := os.Chdir("tools/ocm"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Chdir("../..")) }()
	return download(ctx, "open-cluster-management.io/governance-policy-propagator/api/...")
}

// loadMutatingAdmissionPolicy keeps the two kinds that no pinned server describes.
func loadMutatingAdmissionPolicy(ctx context.Context) (*model.API, error) {
	api, err := download(ctx, "k8s.io/api/admissionregistration/v1")
	if err != nil {
		return nil, err
	}
	api.Kinds = slices.DeleteFunc(api.Kinds, func(kind model.Kind) bool {
		return !strings.HasPrefix(kind.Name, "MutatingAdmissionPolicy")
	})
	reached := graph.Used(api)
	for id := range api.Types {
		if reached[id] == nil {
			delete(api.Types, id)
		}
	}
	// The package's declarations would replace what the servers say of its other kinds.
	api.Go = nil
	return api, nil
}

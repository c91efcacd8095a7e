package bench_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func BenchmarkTypeScript(b *testing.B) {
	harness.Prepare(b, "make", "nodejs-runner")
	contenders := []contender{typeScript(b, "k8spolicy", harness.Path("bin", "pulumi-k8spolicy.tgz"))}
	if tarball, found := peer("K8SPOLICY_PEER_NPM"); found {
		contenders = append(contenders, typeScript(b, "official", tarball))
	}
	compare(contenders...)
}

func typeScript(b *testing.B, name, tarball string) contender {
	dir := b.TempDir()
	timed(b, harness.Command(b, dir, "tar", "-xzf", tarball), 0)
	var size int64
	require.NoError(b, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	require.NoError(b, os.Symlink(harness.Path("node_modules"), filepath.Join(dir, "node_modules")))
	const base = `import * as pulumi from "@pulumi/pulumi";` + "\nexport const stack = pulumi.getStack();\n"
	harness.Write(b, dir, "without.ts", base)
	harness.Write(b, dir, "with.ts", base+`import * as k8s from "./package";`+"\n"+`new k8s.admissionregistration.v1.ValidatingWebhookConfiguration("a", {});`)
	tsc := func(file string) float64 {
		return timed(b, harness.Command(b, dir, "node_modules/.bin/tsc", "--strict", "--noEmit", "--target", "es2022", "--module", "node16", file), 0)
	}
	return contender{name, func(record recorder) {
		record("npm package installed, MB", float64(size)/1e6)
		record("added to tsc, s", tsc("with.ts")-tsc("without.ts"))
	}}
}

func BenchmarkGoBuild(b *testing.B) {
	contenders := []contender{goBuild(b, "k8spolicy", harness.Path("sdk", "go"), "k8spolicy")}
	if dir, found := peer("K8SPOLICY_PEER_GO_SDK"); found {
		contenders = append(contenders, goBuild(b, "official", dir, "go/kubernetes"))
	}
	compare(contenders...)
}

const goProgram = `package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	%s
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) (err error) {
		%s
		return err
	})
}
`

// goBuild builds a program with one resource and with none. A copy in a new folder is cold, while the Pulumi SDK,
// which every program needs, stays in the cache: both copies get our dependency versions.
func goBuild(b *testing.B, name, source, packages string) contender {
	declaration, _, _ := strings.Cut(harness.Read(b, source, "go.mod"), "\n")
	_, requirements, _ := strings.Cut(harness.Read(b, harness.Path("sdk", "go", "go.mod")), "\n")
	imported := fmt.Sprintf(`admission "%s/%s/admissionregistration/v1"`, strings.TrimPrefix(declaration, "module "), packages)
	const resource = `_, err = admission.NewValidatingWebhookConfiguration(ctx, "a", &admission.ValidatingWebhookConfigurationArgs{})`
	return contender{name, func(record recorder) {
		dir := harness.CopyOf(b, source)
		harness.Write(b, dir, "go.mod", declaration+"\n"+requirements)
		harness.Write(b, dir, "go.sum", harness.Read(b, harness.Path("sdk", "go", "go.sum")))
		harness.Write(b, dir, "with/main.go", fmt.Sprintf(goProgram, imported, resource))
		harness.Write(b, dir, "without/main.go", fmt.Sprintf(goProgram, "", ""))
		build := func(target string) float64 {
			return timed(b, harness.Command(b, dir, "go", "build", "-o", filepath.Join(b.TempDir(), "built"), target), 0)
		}
		build("github.com/pulumi/pulumi/sdk/v3/go/pulumi")
		record("added to a cold go build, s", build("./with")-build("./without"))
	}}
}

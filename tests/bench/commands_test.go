package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/sandbox"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func measure(b *testing.B, record recorder, row string, cmd *exec.Cmd, statuses ...int) {
	record(row+", s", timed(b, cmd, statuses...))
	recordPeak(record, row+", MB", cmd)
}

func generate(b *testing.B, record recorder, row, program, out string, paths ...string) {
	cmd := exec.Command(program, append([]string{"gen", "--lang", "all", "--out", out}, paths...)...)
	measure(b, record, row, cmd, 0)
	record(row+", s of CPU", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	require.NoError(b, os.RemoveAll(out))
}

func BenchmarkGenBuiltin(b *testing.B) {
	ours := harness.Binary(b, "k8spolicy")
	compare(besideRelease(ours, func(program string) func(recorder) {
		return func(record recorder) { generate(b, record, "gen of the built-in groups", program, b.TempDir()) }
	})...)
}

// corpusCRDs leaves out the older copy of the OCM definitions, which would conflict with the newer.
func corpusCRDs(b *testing.B) []string {
	files, err := filepath.Glob(harness.Corpus(b, "crds", "*", "*.yaml"))
	require.NoError(b, err)
	return slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "ocm-v0.15") })
}

// BenchmarkGenCorpus writes into folders that hold only the lock of an earlier run, which release 0.1.0 ignores.
func BenchmarkGenCorpus(b *testing.B) {
	ours, files, first := harness.Binary(b, "k8spolicy"), corpusCRDs(b), b.TempDir()
	harness.Run(b, ".", ours, append([]string{"gen", "--out", first}, files...)...)
	using := func(program string) func(recorder) {
		return func(record recorder) {
			out := b.TempDir()
			harness.Write(b, out, schema.LockFile, harness.Read(b, first, schema.LockFile))
			generate(b, record, "gen of the corpus's CRDs", program, out, files...)
		}
	}
	compare(besideRelease(ours, using)...)
}

// besideRelease runs the same work with the last release's command, if it is given, and with ours.
func besideRelease(ours string, using func(program string) func(recorder)) (contenders []contender) {
	if release, found := peer("K8SPOLICY_PEER_RELEASE"); found {
		contenders = append(contenders, contender{"release", using(filepath.Join(release, "k8spolicy"))})
	}
	return append(contenders, contender{"k8spolicy", using(ours)})
}

// BenchmarkGenTenfold takes minutes, so it runs once.
func BenchmarkGenTenfold(b *testing.B) {
	definitions := harness.Load(b, corpusCRDs(b)...)
	dir := b.TempDir()
	for n := range 10 {
		for i, definition := range definitions {
			crd := (&unstructured.Unstructured{Object: definition}).DeepCopy()
			spec := crd.Object["spec"].(map[string]any)
			spec["group"] = fmt.Sprintf("copy%d%s", n, spec["group"])
			crd.SetName(fmt.Sprint(spec["names"].(map[string]any)["plural"], ".", spec["group"]))
			text, err := crd.MarshalJSON()
			require.NoError(b, err)
			harness.Write(b, dir, fmt.Sprintf("%d-%d.json", n, i), string(text))
		}
	}
	show := func(row string, sample float64) { fmt.Printf("%s: %.4g\n", row, sample) }
	generate(b, show, "gen of the corpus's CRDs in ten groups each", harness.Binary(b, "k8spolicy"), b.TempDir(), dir)
}

// verdicts joins one file of every control, with names made unique, so that no tool can skip a repeat.
func verdicts(b *testing.B, name string, copies int) string {
	files, err := filepath.Glob(harness.Corpus(b, "verdicts", "*", name))
	require.NoError(b, err)
	var joined strings.Builder
	for n := range copies * len(files) {
		for _, fields := range harness.Load(b, files[n%len(files)]) {
			obj := unstructured.Unstructured{Object: fields}
			suffix := fmt.Sprint("-", n)
			obj.SetName(obj.GetName() + suffix)
			for _, reference := range [][]string{{"spec", "policyName"}, {"spec", "paramRef", "name"}} {
				if target, found, _ := unstructured.NestedString(obj.Object, reference...); found {
					require.NoError(b, unstructured.SetNestedField(obj.Object, target+suffix, reference...))
				}
			}
			if obj.GetKind() == "CustomResourceDefinition" {
				continue
			}
			text, err := yaml.Marshal(obj.Object)
			require.NoError(b, err)
			fmt.Fprintf(&joined, "---\n%s", text)
		}
	}
	return harness.Write(b, b.TempDir(), name, joined.String())
}

func BenchmarkEval(b *testing.B) {
	ours := harness.Binary(b, "k8spolicy")
	policies, objects := verdicts(b, "policy.yaml", 1), verdicts(b, "objects.yaml", 1)
	onePolicy, oneFile := harness.Corpus(b, "verdicts", "C-0017", "policy.yaml"), harness.Corpus(b, "verdicts", "C-0017", "objects.yaml")
	contenders := besideRelease(ours, func(program string) func(recorder) {
		return func(record recorder) {
			measure(b, record, "eval of the corpus", exec.Command(program, "eval", "--policies", policies, objects), 1)
			measure(b, record, "eval of one file", exec.Command(program, "eval", "--policies", onePolicy, oneFile), 1)
		}
	})
	if kyverno, found := peer("K8SPOLICY_PEER_KYVERNO"); found {
		apply := func(policies, objects string) *exec.Cmd {
			cmd := exec.Command(kyverno, "apply", policies, "--resource", objects)
			cmd.Env = sandbox.Environment(harness.Path(), b.TempDir(), os.DevNull)
			return cmd
		}
		contenders = append(contenders, contender{"kyverno", func(record recorder) {
			measure(b, record, "eval of the corpus", apply(policies, objects), 0, 1)
			measure(b, record, "eval of one file", apply(onePolicy, oneFile), 0, 1)
		}})
	}
	compare(contenders...)
}

func BenchmarkLint(b *testing.B) {
	ours := harness.Binary(b, "k8spolicy")
	policies, objects := verdicts(b, "policy.yaml", 1), verdicts(b, "objects.yaml", 1)
	compare(contender{"k8spolicy", func(record recorder) {
		measure(b, record, "eval of the corpus", exec.Command(ours, "eval", "--policies", policies, objects), 1)
		measure(b, record, "lint of its policies", exec.Command(ours, "lint", policies), 0)
	}})
}

func BenchmarkCheckerAlone(b *testing.B) {
	ours := harness.Binary(b, "k8spolicy")
	policies, objects := verdicts(b, "policy.yaml", 1), verdicts(b, "objects.yaml", 1)
	morePolicies, moreObjects := verdicts(b, "policy.yaml", 10), verdicts(b, "objects.yaml", 10)
	compare(besideRelease(ours, func(program string) func(recorder) {
		return func(record recorder) {
			measure(b, record, "lint of one file", exec.Command(program, "lint", harness.Corpus(b, "verdicts", "C-0017", "policy.yaml")), 0)
			measure(b, record, "eval of ten times the objects", exec.Command(program, "eval", "--policies", policies, moreObjects), 1)
			measure(b, record, "eval of ten times the policies", exec.Command(program, "eval", "--policies", morePolicies, objects), 1)
		}
	})...)
}

func BenchmarkConvert(b *testing.B) {
	ours, policies, tenfold := harness.Binary(b, "k8spolicy"), verdicts(b, "policy.yaml", 1), verdicts(b, "policy.yaml", 10)
	convert := func(path, language string) *exec.Cmd {
		return exec.Command(ours, "convert", path, "--lang", language, "--out", b.TempDir())
	}
	compare(contender{"k8spolicy", func(record recorder) {
		measure(b, record, "convert of the corpus's policies to TypeScript", convert(policies, "typescript"), 0)
		measure(b, record, "the same to Kotlin", convert(policies, "kotlin"), 0)
		measure(b, record, "ten times the policies to TypeScript", convert(tenfold, "typescript"), 0)
	}})
}

// BenchmarkDiff compares real fixes, whose edited expressions need a search, and a library whose bindings are edited.
func BenchmarkDiff(b *testing.B) {
	ours, policies := harness.Binary(b, "k8spolicy"), verdicts(b, "policy.yaml", 1)
	audited := harness.Write(b, b.TempDir(), "audited.yaml", strings.ReplaceAll(harness.Read(b, policies), "- Deny\n", "- Audit\n"))
	fixes, err := filepath.Glob(harness.Corpus(b, "fixes", "*"))
	require.NoError(b, err)
	compare(contender{"k8spolicy", func(record recorder) {
		measure(b, record, "diff of the corpus's policies with themselves", exec.Command(ours, "diff", policies, policies), 0)
		measure(b, record, "the same, every binding from Deny to Audit", exec.Command(ours, "diff", policies, audited), 1)
		var total float64
		for _, fix := range fixes {
			total += timed(b, exec.Command(ours, "diff", filepath.Join(fix, "before.yaml"), filepath.Join(fix, "after.yaml")), 0, 1)
		}
		record("diff of one of the corpus's fixes, mean s", total/float64(len(fixes)))
	}})
}

package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	changes "github.com/k8spolicy/pulumi-k8spolicy/admission/compare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// BenchmarkGoPackages calls the checker in this process, from one goroutine.
func BenchmarkGoPackages(b *testing.B) {
	objects := harness.Load(b, pods(b, 300))
	compare(contender{"k8spolicy", func(record recorder) {
		for _, size := range []int{12, 120} {
			for _, l := range libraries(b, size) {
				denying, auditing := harness.Load(b, l.denying), harness.Load(b, l.auditing)
				measureEngine(b, record, l.name, denying, objects)
				var inputs []lint.Input
				for _, object := range denying {
					inputs = append(inputs, lint.Input{Object: object})
				}
				record("lint of "+l.name+", s", seconds(func() { require.Len(b, lint.Options{}.Objects(inputs), len(inputs)) }))
				record("compare of "+l.name+", s", seconds(func() { require.NotEmpty(b, changes.Options{}.Objects(denying, auditing)) }))
			}
		}
	}})
}

func measureEngine(b *testing.B, record recorder, name string, policies, objects []map[string]any) {
	var engine *admission.Engine
	var err error
	record("New of "+name+", s", seconds(func() { engine, err = admission.New(admission.Config{Objects: policies}) }))
	require.NoError(b, err)
	defer engine.Close()
	record(fmt.Sprintf("Evaluate of %d pods against %s, s", len(objects), name), seconds(func() {
		for _, object := range objects {
			_, err := engine.Evaluate(b.Context(), admission.Request{Object: object})
			require.NoError(b, err)
		}
	}))
}

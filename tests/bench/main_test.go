// Package bench_test measures the product beside its peers. `make bench` runs it; docs/performance.md has the method.
package bench_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

var rounds = flag.Int("rounds", 5, "how many times to measure each contender")

func TestMain(m *testing.M) { harness.Main(m) }

// peer returns the path in an environment variable, and says so when there is none.
func peer(variable string) (string, bool) {
	path := os.Getenv(variable)
	if path == "" {
		fmt.Printf("%s is not set: that peer's column is left out\n", variable)
	}
	return path, path != ""
}

// recorder takes one sample of a row. The row's name ends with its unit.
type recorder func(row string, sample float64)

type contender struct {
	name    string
	measure func(record recorder)
}

// compare lets the contenders take turns, then prints each median and its ratio to the first contender's.
func compare(contenders ...contender) {
	var rows []string
	samples := map[[2]string][]float64{}
	for range *rounds {
		for _, c := range contenders {
			c.measure(func(row string, sample float64) {
				if !slices.Contains(rows, row) {
					rows = append(rows, row)
				}
				samples[[2]string{row, c.name}] = append(samples[[2]string{row, c.name}], sample)
			})
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprintf(table, "\nmedian of %d", *rounds)
	for _, c := range contenders {
		fmt.Fprintf(table, "\t%s", c.name)
	}
	for _, row := range rows {
		fmt.Fprintf(table, "\n%s", row)
		base := median(samples[[2]string{row, contenders[0].name}])
		for i, c := range contenders {
			value := median(samples[[2]string{row, c.name}])
			if fmt.Fprintf(table, "\t%.3g", value); i > 0 && base > 0 {
				fmt.Fprintf(table, " (%.2f×)", value/base)
			}
		}
	}
	fmt.Fprint(table, "\n\n")
}

func median(samples []float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	slices.Sort(samples)
	return (samples[(len(samples)-1)/2] + samples[len(samples)/2]) / 2
}

func seconds(work func()) float64 {
	started := time.Now()
	work()
	return time.Since(started).Seconds()
}

// timed runs a command that must end with one of the statuses, and returns its seconds.
func timed(b *testing.B, cmd *exec.Cmd, statuses ...int) float64 {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	var err error
	elapsed := seconds(func() { err = cmd.Run() })
	require.Contains(b, statuses, cmd.ProcessState.ExitCode(), "%s: %v\n%.2000s", cmd, err, output.String())
	return elapsed
}

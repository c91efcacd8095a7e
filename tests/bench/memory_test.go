package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// recordPeak takes the largest resident size of a process that has ended. Linux counts its parent's too, so a figure
// that is no larger than this process's own says nothing, and is left out.
func recordPeak(record recorder, row string, cmd *exec.Cmd) {
	var own syscall.Rusage
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" && syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && peak > own.Maxrss {
		record(row, float64(peak)*1024/1e6)
	}
}

// recordPeakSoFar takes that of a running process, which Linux gives without its parent's.
func recordPeakSoFar(record recorder, row string, cmd *exec.Cmd) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // other systems get no row
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
		record(row, kibibytes*1024/1e6)
	}
}

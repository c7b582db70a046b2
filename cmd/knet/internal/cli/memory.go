package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

// programBytes is about what the process holds before it reads any data.
const programBytes = 32 << 20

// limitMemory divides --max-memory between the program and its data.
func (a *app) limitMemory() {
	// A limit too small for the program still holds for the data.
	a.maxMemory = max(a.memoryLimit-programBytes, min(a.memoryLimit, programBytes))
	if os.Getenv("GOMEMLIMIT") == "" {
		// Left alone, the collector lets the heap grow to twice what is live. The
		// margin is for OpenBLAS, which Go does not count.
		debug.SetMemoryLimit(max(memory.Limit(a.maxMemory)/10*9, programBytes) + 8<<20)
	}
}

// ballast makes the collector wait for more garbage, if memory is ample. While rows stream through, so little
// is live that it would otherwise run every few batches. The bytes themselves are never touched.
func (a *app) ballast() []byte {
	const size = 48 << 20
	if memory.Limit(a.maxMemory) < 16*size {
		return nil
	}
	return make([]byte, size)
}

// shareMemory gives each rank on a machine an equal part of its limit.
func (a *app) shareMemory(ctx context.Context) (err error) {
	if a.localRanks, err = cluster.OnThisMachine(ctx, a.group); a.localRanks > 1 {
		a.memoryLimit = max(1, memory.Limit(a.memoryLimit)/int64(a.localRanks))
		a.limitMemory()
	}
	return err
}

// explainMemory says why a refusal cites a lower limit than was given.
func (a *app) explainMemory() {
	if kept := a.memoryLimit - a.maxMemory; a.localRanks > 1 {
		fmt.Fprintf(a.stderr, "The %d ranks on this machine share --max-memory. Each has %s, of which the program itself takes %s.\n",
			a.localRanks, memory.Format(float64(a.memoryLimit)), memory.Format(float64(kept)))
	} else if kept > 0 {
		fmt.Fprintf(a.stderr, "Of the %s of --max-memory, the program itself takes %s.\n",
			memory.Format(float64(a.memoryLimit)), memory.Format(float64(kept)))
	}
}

// collectLessOften suits a server of small models, whose heap a single request can double.
// The limit on memory still holds.
func collectLessOften() {
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc < programBytes && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

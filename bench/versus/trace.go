//go:build linux || darwin

package main

import (
	"context"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// wakeSeconds is what a loop is charged for waking its workers, and for being woken by the last.
const wakeSeconds = 50e-6

// trace runs parallel loops one task at a time, and works out when each would have ended
// on so many cores. It reads CPU time, so other programs hardly disturb it.
type trace struct {
	cores int
	// The clock outside every loop is that of the process, since a fit may move between goroutines.
	// Within a loop it is that of the thread, or one task would be charged for a whole garbage collection.
	outside, within func() float64

	work    float64 // CPU seconds so far
	serial  float64 // those outside every loop
	elapsed float64 // on the cores
	read    float64 // the clock, when work was last counted
	width   int     // the product of the workers of the loops under way
}

// traced returns the trace of run.
func traced(cores int, run func()) *trace {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	t := &trace{cores: cores, outside: cpuClock(unix.CLOCK_PROCESS_CPUTIME_ID), within: cpuClock(unix.CLOCK_THREAD_CPUTIME_ID)}
	parallel.Tracer = t.loop
	defer func() { parallel.Tracer = nil }()
	t.widen(1)
	run()
	t.count()
	return t
}

func cpuClock(id int32) func() float64 {
	return func() float64 {
		var now unix.Timespec
		_ = unix.ClockGettime(id, &now) // fails only on an unknown clock
		return float64(now.Nano()) / 1e9
	}
}

func (t *trace) clock() float64 {
	if t.width == 1 {
		return t.outside()
	}
	return t.within()
}

// count takes in the time since it was last called.
func (t *trace) count() {
	now := t.clock()
	spent := now - t.read
	t.read, t.work, t.elapsed = now, t.work+spent, t.elapsed+spent
	if t.width == 1 {
		t.serial += spent
	}
}

// widen sets the width, and labels the samples of a CPU profile with it.
func (t *trace) widen(width int) {
	t.width = width
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("width", strconv.Itoa(width))))
	t.read = t.clock()
}

// loop gives each task to the worker that would have taken it. Loops within
// tasks may ask for more cores than there are, so the work bounds the time too.
func (t *trace) loop(l parallel.Loop) {
	t.count()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start, before, width := t.elapsed, t.work, t.width
	t.widen(width * l.Workers)
	free := slices.Repeat([]float64{start}, l.Workers)
	for i := range l.Tasks {
		worker := i % l.Workers
		if !l.Striped {
			worker = floats.MinIdx(free)
		}
		t.elapsed = free[worker]
		l.Task(worker, i)
		t.count()
		free[worker] = t.elapsed
	}
	t.elapsed = max(floats.Max(free), start+(t.work-before)/float64(t.cores)) + wakeSeconds
	t.widen(width)
}

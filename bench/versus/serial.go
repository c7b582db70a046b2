//go:build linux || darwin

package main

import (
	"fmt"
	"runtime/pprof"

	"github.com/kernelnet/kernelnet/backend/auto"
)

func init() { library = append(library, onWorkloads("serial", (*suite).manyCoresAgainstOne)...) }

// manyCoresAgainstOne sets the time that a trace implies for many cores against the work of one.
func (s *suite) manyCoresAgainstOne(title string, j judge, w work) {
	on := func(cores int) (*trace, []float64) {
		var later answer
		t := traced(cores, func() { later = w(auto.Default().WithThreads(cores)) })
		pprof.SetGoroutineLabels(s.ctx)
		return t, later()
	}
	one, oneAnswer := on(1)
	many, manyAnswer := on(s.cores)
	estimate := timing{fmt.Sprint(s.cores, " cores, estimated"), many.elapsed, manyAnswer}
	s.compare(title, []timing{estimate}, timing{"one core", one.work, oneAnswer}, func(ours, theirs []float64) (string, bool) {
		text, agree := j(ours, theirs)
		return fmt.Sprintf("serial share %.1f%%; %s", 100*many.serial/many.work, text), agree
	})
}

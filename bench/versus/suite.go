package main

import (
	"context"
	"math"
	"runtime"
	"time"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
)

// suite is the settings of a run, and what its comparisons share.
type suite struct {
	ctx                   context.Context
	data, fashion, python string
	intelex, profile      string
	threads, runs, cores  int
	earlier, published    string
	small, quick          bool
	backends              []backend.Backend

	dir    string // for inputs and programs
	worker *worker
	goal   float64 // the least ratio that is wanted of the rows being printed, or 0
	faults int
}

// size is full, or tiny under -small.
func (s *suite) size(full, tiny int) int {
	if s.small {
		return tiny
	}
	return full
}

// load returns a set, or under -small a few hundred of its rows.
func (s *suite) load(group, name string) *dataset.Table {
	t := must(sets.Load(s.ctx, s.data, group, name))
	return sets.Thin(t, s.size(t.Len(), 400))
}

// fold holds out a fifth of a set.
func (s *suite) fold(group, name string) *sets.Split {
	return must(sets.Cyclic(s.load(group, name), sets.Folds, 0))
}

func (s *suite) images(train, test int) *sets.Split {
	return must(sets.FashionMNIST(s.fashion, s.size(train, 300), s.size(test, 200)))
}

// timing is how long one side took, and what it answered.
type timing struct {
	Side    string    `json:"side"`
	Seconds float64   `json:"seconds"`
	Answer  []float64 `json:"answer"`
}

// budget is in seconds. Every side, here and in Python, gives its best of several runs, but starts
// no more once it has spent that. It leaves room to repeat a run which paid for fresh pages of memory.
func (s *suite) budget() float64 {
	if s.small {
		return 1e-9
	} else if s.quick {
		return 0.4
	}
	return 10
}

// defaultBackend is the one that -backend names, or else that which the program starts on.
func (s *suite) defaultBackend() backend.Backend {
	if len(s.backends) == 1 {
		return s.backends[0]
	}
	return auto.Default()
}

// work is something to time.
type work func(be backend.Backend) answer

// answer gives the result of some work afterwards, so that checking is not timed.
type answer func() []float64

func answerOf(values ...float64) answer { return func() []float64 { return values } }

func (s *suite) time(be backend.Backend, w work) timing {
	best := timing{Side: be.Name(), Seconds: math.Inf(1)}
	for run, spent := 0, 0.0; run < s.runs && spent < s.budget(); run++ {
		runtime.GC()
		start := time.Now()
		answer := w(be)
		seconds := time.Since(start).Seconds()
		if run == 0 {
			best.Answer = answer()
		}
		best.Seconds, spent = min(best.Seconds, seconds), spent+seconds
	}
	return best
}

// onBackends times the work on each backend.
func (s *suite) onBackends(w work) (timings []timing) {
	for _, be := range s.backends {
		timings = append(timings, s.time(be, w))
	}
	return timings
}

// inTurns returns each side's best timing in so many rounds, as the machine's speed drifts.
func inTurns(rounds int, sides []string, run func(side int) timing) []timing {
	best := make([]timing, len(sides))
	for round := range rounds {
		for i, side := range sides {
			if t := run(i); round == 0 || t.Seconds < best[i].Seconds {
				best[i] = timing{side, t.Seconds, t.Answer}
			}
		}
	}
	return best
}

package hsic

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// Null is a way to find what the statistic would be under independence.
type Null string

const (
	// Permutation shuffles the rows, and keeps its level at any sample size.
	Permutation Null = "permutation"
	// Gamma fits a gamma distribution to the statistic's mean and variance, as
	// R's dHSIC does. It costs no more than the statistic.
	Gamma Null = "gamma"
	// Linear takes time linear in the rows. It replaces each kernel with one of
	// low rank, and reads the p-value from their spectra. It is for two variables.
	Linear Null = "linear"
)

// Options are the settings of a test. A zero field means automatic.
type Options struct {
	// Null is by default Permutation while that takes seconds, then Gamma while
	// the exact statistic is affordable, then Linear.
	Null Null
	// Permutations is the number of random shuffles, 999 by default. Setting it
	// implies Permutation. If no more arrangements than this exist (by default,
	// 10,000), all are enumerated.
	Permutations int
	// Rank bounds the features of each variable under Linear. The default is 64.
	Rank int
	// Correction is how [TestPairs] allows for the number of pairs.
	Correction Correction

	// Seed fixes the permutations and the landmarks of Linear.
	Seed uint64
	// Backend does the linear algebra, and sets the number of threads.
	Backend backend.Backend
	// MaxMemory is the limit in bytes. Under a tight one, a slower route is taken.
	MaxMemory int64
	// Progress, if set, is told of the work done. It is never called concurrently.
	Progress func(stage string, done, total int)
}

// run is checked options with their defaults filled in.
type run struct{ Options }

func newRun(opts *Options) (*run, error) {
	r := &run{}
	if opts != nil {
		r.Options = *opts
	}
	err := cmp.Or(permute.Check(r.Permutations), sample.CheckRank(r.Rank), check.NonNegative("the memory limit", r.MaxMemory))
	if err != nil {
		return nil, err
	}
	switch r.Null {
	case "", Permutation:
		if r.Permutations > 0 {
			r.Null = Permutation
		}
	case Gamma, Linear:
		if r.Permutations > 0 {
			return nil, check.Optionf("the %s null uses no permutations; leave their number unset, or use the permutation null", r.Null)
		}
	default:
		return nil, check.Optionf("there is no null %q; use permutation, gamma or linear", r.Null)
	}
	r.Correction = cmp.Or(r.Correction, Holm)
	if r.Correction != Holm && r.Correction != BenjaminiHochberg {
		return nil, check.Optionf("there is no correction %q; use holm or bh", r.Correction)
	}
	r.Rank, r.Backend = cmp.Or(r.Rank, 64), auto.Or(r.Backend)
	return r, nil
}

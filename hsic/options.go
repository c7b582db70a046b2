package hsic

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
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
	// Bootstrap flips the signs of the rows' terms at random. It is the null of
	// [TestGiven], and of no other test.
	Bootstrap Null = "bootstrap"
)

// Options are the settings of a test. A zero field means automatic.
type Options struct {
	// Robust joins into the p-value the tests of kernels from coarse to fine on the
	// ranks of numbers. It then finds fine structure, and no wild value can blind it.
	// The statistic stays that of the variables' own kernels. Robust has no effect on
	// three or more variables jointly, or if Null is Gamma.
	Robust bool
	// A test allows for neighbouring rows being alike, as in a time series, where it sees
	// that they are. Serial makes it allow even for what is too faint to be sure of, and
	// Independent declares that the order of the rows means nothing.
	Serial, Independent bool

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
	// MaxMemory is the limit in bytes, the data included. Under a tight one, a
	// slower route is taken.
	MaxMemory int64
	// Progress, if set, is told of the work done. It is never called concurrently.
	Progress func(stage string, done, total int)
}

// run is one call's options, with their defaults filled in, and its memory.
type run struct {
	Options
	budget  memory.Budget
	changed bool // the variables are the changes of series
}

func (opts *Options) withDefaults() (r *run, err error) {
	r = &run{Options: *cmp.Or(opts, &Options{})}
	r.Rank, r.Correction, r.Backend = cmp.Or(r.Rank, 64), cmp.Or(r.Correction, Holm), auto.Or(r.Backend)
	if r.Correction != Holm && r.Correction != BenjaminiHochberg {
		return nil, check.Optionf("there is no correction %q; use holm or bh", r.Correction)
	}
	if r.Progress == nil {
		r.Progress = permute.Quiet
	}
	r.budget = memory.NewBudget(r.MaxMemory, 0)
	r.Null, err = permute.ChooseNull(r.Null, r.Permutations, Permutation, Gamma, Linear)
	r.Robust = r.Robust && r.Null != Gamma
	return r, cmp.Or(err, multiscale.CheckOrder(r.Serial, r.Independent), sample.CheckRank(r.Rank), check.NonNegative("the memory limit", r.MaxMemory))
}

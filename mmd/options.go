package mmd

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Null is a way to find what the statistic would be if the samples were alike.
type Null = hsic.Null

const (
	// Permutation deals the rows out anew, and keeps its level at any sample size.
	Permutation = hsic.Permutation
	// Linear takes time linear in the rows. It replaces the kernel with one of low
	// rank, and reads the p-value from its spectrum.
	Linear = hsic.Linear
)

// Options are the settings of a test. A zero field means automatic.
type Options struct {
	// Kernel compares rows of numbers. Nil means the Gaussian. A Sigma of zero
	// becomes the median distance between distinct rows. Columns are not scaled,
	// so standardise those that differ in units.
	Kernel kernelmat.Vector
	// Adaptive tries bandwidths from an eighth of the median distance to twice it,
	// and allows for the search in the p-value. The kernel's Sigma must be unset.
	Adaptive bool
	// Robust joins into the p-value tests on the ranks of the columns, each alone and
	// all together, under kernels from coarse to fine. It then finds a change in one
	// column of many, and no wild value can blind it. The statistic stays that of Kernel.
	// Robust has no effect on samples that are not rows of numbers.
	Robust bool
	// A test allows for neighbouring rows being alike, as in a time series, where it sees
	// that they are. Serial makes it allow for that on fainter evidence, and Independent
	// declares that the order of the rows means nothing.
	Serial, Independent bool

	// Null is by default Permutation while that takes seconds, and then Linear.
	// The default keeps the statistic exact up to 30,000 rows in all, and beyond
	// that estimates what a kernel of low rank leaves out of it.
	Null Null
	// Permutations is the number of random splits, 999 by default. Setting it
	// implies Permutation. If no more splits than this exist (by default, 10,000),
	// all are enumerated.
	Permutations int
	// Rank bounds the features under Linear. The default is 128.
	Rank int

	// Seed fixes the permutations and the landmarks of Linear.
	Seed uint64
	// Backend does the linear algebra, and sets the number of threads.
	Backend backend.Backend
	// MaxMemory is the limit in bytes, the samples included. No route holds a kernel matrix.
	MaxMemory int64
	// Progress, if set, is told of the work done. One test never calls it concurrently.
	Progress func(stage string, done, total int)
}

func (opts *Options) withDefaults() (_ *Options, err error) {
	o := *cmp.Or(opts, &Options{})
	o.Rank, o.Backend = cmp.Or(o.Rank, 128), auto.Or(o.Backend)
	o.Null, err = permute.ChooseNull(o.Null, o.Permutations, Permutation, Linear)
	return &o, cmp.Or(err, multiscale.CheckOrder(o.Serial, o.Independent),
		sample.CheckRank(o.Rank), check.NonNegative("the memory limit", o.MaxMemory))
}

// checkKernelUnset is for the functions that take their kernel as an argument.
func checkKernelUnset(opts *Options) error {
	if opts != nil && opts.Kernel != nil {
		return check.Optionf("%s is for rows of numbers; leave it unset, and pass the kernel as the argument",
			check.Option("Kernel"))
	}
	return nil
}

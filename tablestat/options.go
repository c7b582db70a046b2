// Package tablestat runs the kernel tests on the named columns of a
// [dataset.Table], as the commands knet hsic, mmd, select and watch do.
//
// It chooses a kernel for each kind of column, deals with missing cells, and
// answers in the table's own names. [Independence] and [Pairs] test for dependence,
// and [Compare] and [CompareBy] for a difference between samples. [Select] and [Screen]
// find the columns on which a label depends, and a [Monitor] watches a stream. Results
// encode as the commands' JSON. Packages hsic and mmd hold the same tests for matrices.
package tablestat

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Options are the settings of a test. A zero field means automatic, and nil
// options are valid.
type Options struct {
	// Ignore, Categorical, Numeric and NoScale are as in [dataset.EncoderOptions].
	Ignore, Categorical, Numeric []string
	NoScale                      bool
	// Kernel is a kernel of package kernelmat, on rows, strings or graphs. It
	// applies to each variable of its kind. Without one the tests are robust, as
	// [hsic.Options] and [mmd.Options] describe, and count a missing cell as data.
	Kernel any

	// Alpha is the level of the verdict, 0.05 by default.
	Alpha float64
	// Null, Permutations and Rank are as in [hsic.Options] and [mmd.Options].
	Null               string
	Permutations, Rank int
	// Correction is how p-values are adjusted for the number of pairs, columns or batches.
	Correction hsic.Correction
	// Serial tells that the rows are in time order.
	Serial bool

	// Given makes [Independence] a test of two groups given these columns.
	Given []string

	// Columns are the only ones to compare, select among or watch.
	Columns []string
	// Reference is the class that [CompareBy] tests the others against. It is by
	// default the first in sorted order.
	Reference string
	// At asks a comparison of two samples for its witness function at each row of a table.
	At *dataset.Table
	// Adaptive is as in [mmd.Options].
	Adaptive bool
	// FailBelow is a small p-value that a comparison must be able to go below.
	FailBelow float64
	// FalseAlarmEvery is as in [mmd.MonitorOptions].
	FalseAlarmEvery int

	// Seed fixes every random choice.
	Seed uint64
	// Backend does the linear algebra, and sets the number of threads.
	Backend backend.Backend
	// MaxMemory is the limit in bytes, the tables included.
	MaxMemory int64
	// Progress is told of the work done, and Note of each guess and each thing to
	// beware of. Neither is called concurrently.
	Progress func(stage string, done, total int)
	Note     func(fault.Message)

	ownKernels bool // some group has a kernel that the caller chose
}

func (opts *Options) withDefaults() (*Options, error) {
	o := *cmp.Or(opts, &Options{})
	o.Alpha, o.Correction, o.Backend = cmp.Or(o.Alpha, 0.05), cmp.Or(o.Correction, hsic.Holm), auto.Or(o.Backend)
	if !(o.Alpha > 0 && o.Alpha < 1) {
		return nil, check.Optionf("%s is %v; give a level between 0 and 1", check.Option("Alpha"), o.Alpha)
	}
	if correctionNames[o.Correction] == "" {
		return nil, check.Optionf("there is no correction %q; use holm or bh", o.Correction)
	}
	return &o, checkKernel(o.Kernel)
}

func checkKernel(kernel any) error {
	switch kernel.(type) {
	case nil, kernelmat.Vector, kernelmat.Kernel[string], kernelmat.Kernel[kernelmat.Graph]:
		return nil
	}
	return check.Optionf("a %T is no kernel on rows, strings or graphs; get one from package kernelmat", kernel)
}

func (o *Options) adjust(pValues []float64) []float64 {
	return permute.Adjust(pValues, o.Correction == hsic.BenjaminiHochberg)
}

func (o *Options) notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(check.Notef(format, args...))
	}
}

func noteAll[T any](o *Options, notes []T) {
	for _, note := range notes {
		o.notef("%v", note)
	}
}

// robust reports whether a test is left to choose its kernels.
func (o *Options) robust() bool { return o.Kernel == nil && !o.ownKernels }

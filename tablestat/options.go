// Package tablestat runs the kernel tests on the named columns of a
// [dataset.Table], as the commands knet hsic, mmd and select do.
//
// It chooses a kernel for each kind of column, deals with missing cells, and
// answers in the table's own names. [Independence] and [Pairs] test for dependence,
// [Compare] and [CompareBy] for a difference between samples, and [Select] finds
// the columns on which a label depends. Results encode as the commands' JSON.
// Packages hsic and mmd hold the same tests for matrices.
package tablestat

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Options are the settings of a test. A zero field means automatic, and nil
// options are valid.
type Options struct {
	// Ignore, Categorical, Numeric and NoScale are as in [dataset.EncoderOptions].
	Ignore, Categorical, Numeric []string
	NoScale                      bool
	// Kernel is a kernel of package kernelmat, on rows, strings or graphs. It
	// applies to each variable of its kind.
	Kernel any

	// Alpha is the level of the verdict, 0.05 by default.
	Alpha float64
	// Null, Permutations and Rank are as in [hsic.Options] and [mmd.Options].
	Null               string
	Permutations, Rank int
	// Correction is how [Pairs] allows for their number.
	Correction hsic.Correction

	// Columns are the only ones that [Compare] and [CompareBy] look at.
	Columns []string
	// Adaptive is as in [mmd.Options].
	Adaptive bool
	// FailBelow is a small p-value that a comparison must be able to go below.
	FailBelow float64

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
}

func (opts *Options) withDefaults() (*Options, error) {
	o := *cmp.Or(opts, &Options{})
	o.Alpha, o.Correction, o.Backend = cmp.Or(o.Alpha, 0.05), cmp.Or(o.Correction, hsic.Holm), auto.Or(o.Backend)
	if !(o.Alpha > 0 && o.Alpha < 1) {
		return nil, check.Optionf("%s is %v; give a level between 0 and 1", check.Option("Alpha"), o.Alpha)
	}
	return &o, nil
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

// encoder learns an encoding of the columns to use, or of all but the label.
func (o *Options) encoder(t *dataset.Table, use []string, label string) (*dataset.Encoder, error) {
	return dataset.NewEncoder(t, &dataset.EncoderOptions{
		Label: label, Use: use, Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric,
		NoScale: o.NoScale, MaxMemory: o.MaxMemory,
	})
}

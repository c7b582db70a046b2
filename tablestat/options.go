package tablestat

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Options are the settings of a test. A zero field means automatic, and nil options
// are valid. Where a field is for certain functions, setting it for another is an error.
type Options struct {
	// Columns, if set, are the only ones to use. It is for all but [Independence],
	// whose groups name their own.
	Columns []string
	// Ignore names columns to leave out. Categorical and Numeric name columns to
	// read that way, whatever they look like.
	Ignore, Categorical, Numeric []string
	// NoScale keeps numbers in their own units instead of standardising them.
	NoScale bool
	// Every test allows for neighbouring rows being alike, as in a time series, where it
	// sees that they are. Serial makes it allow for that on fainter evidence, and is for all
	// but [Select] and [Screen]. Independent declares that the order of the rows means nothing.
	Serial, Independent bool

	// Alpha is the level of the verdict, 0.05 by default. A [Monitor] goes by
	// FalseAlarmEvery instead.
	Alpha float64
	// Correction adjusts p-values for the number of pairs, columns or batches. The
	// default is [hsic.Holm]. [Select] and [Screen] have their own.
	Correction hsic.Correction

	// The next four are for [Independence], [Pairs], [Compare] and [CompareBy].

	// Kernel is a kernel of package kernelmat, on rows, strings or graphs. It applies
	// to each variable of its kind. Without one the tests are robust: they join several
	// bandwidths on the ranks of numbers, and count a missing cell as data.
	Kernel any
	// Null is the source of the p-value: "permutation", "linear" or, in a test of
	// independence, "gamma". The default goes by the size. See [hsic.Null].
	Null string
	// Permutations is the number of random ones, 999 by default.
	Permutations int
	// Rank bounds the features that stand for a kernel under the null "linear".
	Rank int

	// Given makes [Independence] ask whether two groups are related beyond what these
	// columns explain.
	Given []string

	// Reference is the class that [CompareBy] tests the others against. It is by
	// default the first in sorted order.
	Reference string
	// At asks [Compare] or [CompareBy], on two samples, for [Comparison.WitnessAt].
	At *dataset.Table
	// Adaptive makes [Compare] and [CompareBy] report the best of five bandwidths, and
	// allow for the search in the p-value.
	Adaptive bool
	// FailBelow is the p-value below which [Comparisons.FirstFailure] reports a batch. If it is
	// small, [Compare] and [CompareBy] take enough permutations to reach it.
	FailBelow float64

	// FalseAlarmEvery is the least number of rows, on average, between two false alarms
	// of the monitor from [NewMonitor]. The default is 100,000.
	FalseAlarmEvery int

	// Seed fixes every random choice.
	Seed uint64
	// Backend does the linear algebra, and sets the number of threads.
	Backend backend.Backend
	// MaxMemory is the limit in bytes, the tables included.
	MaxMemory int64
	// Progress, if set, is told of the work done. It is never called concurrently.
	Progress func(stage string, done, total int)
	// Note, if set, is told of each guess about the table and each thing to beware of.
	// It is never called concurrently.
	Note func(fault.Message)

	ownKernels bool // some group has a kernel that the caller chose
}

// A question is what the caller asks, in the words of an error.
type question string

const (
	askIndependence question = "a test of independence"
	askPairs        question = "a test of all pairs"
	askComparison   question = "a comparison of samples"
	askSelection    question = "a selection"
	askMonitor      question = "a monitor"
)

var correctionNames = map[hsic.Correction]string{hsic.Holm: "Holm's", hsic.BenjaminiHochberg: "the Benjamini-Hochberg"}

func (opts *Options) withDefaults(q question) (*Options, error) {
	o := *cmp.Or(opts, &Options{})
	o.Alpha, o.Correction, o.Backend = cmp.Or(o.Alpha, 0.05), cmp.Or(o.Correction, hsic.Holm), auto.Or(o.Backend)
	if !(o.Alpha > 0 && o.Alpha < 1) {
		return nil, check.Optionf("%s is %v; give a level between 0 and 1", check.Option("Alpha"), o.Alpha)
	}
	if correctionNames[o.Correction] == "" {
		return nil, check.Optionf("there is no correction %q; use holm or bh", o.Correction)
	}
	return &o, cmp.Or(o.checkApplicable(q), multiscale.CheckOrder(o.Serial, o.Independent), checkKernel(o.Kernel))
}

func (o *Options) checkApplicable(q question) error {
	isTest := q != askSelection && q != askMonitor
	for _, setting := range []struct {
		name           string
		given, applies bool
	}{
		{"Columns", len(o.Columns) > 0, q != askIndependence},
		{"Serial", o.Serial, q != askSelection},
		{"Kernel", o.Kernel != nil, isTest},
		{"Null", o.Null != "", isTest},
		{"Permutations", o.Permutations != 0, isTest},
		{"Rank", o.Rank != 0, isTest},
		{"Given", len(o.Given) > 0, q == askIndependence},
		{"Reference", o.Reference != "", q == askComparison},
		{"At", o.At != nil, q == askComparison},
		{"Adaptive", o.Adaptive, q == askComparison},
		{"FailBelow", o.FailBelow != 0, q == askComparison},
		{"FalseAlarmEvery", o.FalseAlarmEvery != 0, q == askMonitor},
	} {
		if setting.given && !setting.applies {
			return check.Optionf("%s does not apply to %s; leave it out", check.Option(setting.name), q)
		}
	}
	return nil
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

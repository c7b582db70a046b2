package gp

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Options tunes [Fit] and [FitOf]. A zero field means automatic.
type Options struct {
	// Kernel is where the search for the covariance starts. Each of its terms
	// gains a variance if it has none; one that it has is in the target's units,
	// squared. The default is a Gaussian, with a length scale for each column
	// when there are 2 to 64. [FitOf] takes its kernel as an argument instead.
	Kernel kernelmat.Vector
	// FixKernel makes Kernel the covariance just as it is given.
	FixKernel bool
	// Noise is the variance of the noise in the targets. It is fitted unless given.
	Noise float64
	// Noiseless holds the noise at zero, so that the mean interpolates the targets.
	Noiseless bool
	// ZeroMean makes the prior mean 0 instead of the mean of the targets.
	ZeroMean bool

	// Starts is how many points the search starts from, since the likelihood can
	// have several peaks: 4 by default, and 1 above 500 rows.
	Starts int
	// MaxIterations limits each search, to 200 by default.
	MaxIterations int
	// TuningRows is the most rows that the search sees, 2,000 by default. The
	// model is then conditioned on all rows.
	TuningRows int

	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included.
	MaxMemory int64
	// Progress is told of each step, with a total of 0 where that is unknown.
	Progress func(stage string, done, total int)
}

func (o *Options) withDefaults() (*Options, error) {
	o, err := check.Options(o)
	if o.Noiseless && o.Noise != 0 {
		err = check.Optionf("%s is set and %s is %v; give one of them",
			check.Option("Noiseless"), check.Option("Noise"), o.Noise)
	}
	o.MaxIterations = cmp.Or(o.MaxIterations, usualIterations)
	return o, err
}

func (o *Options) searches() bool { return !o.FixKernel || o.Noise == 0 && !o.Noiseless }

// RidgeOptions tunes [FitRidge] and [FitRidgeOf]. A zero field means automatic.
type RidgeOptions struct {
	// Kernel is a Gaussian by default. A Sigma left at zero is chosen by
	// leave-one-out error. [FitRidgeOf] takes its kernel as an argument instead.
	Kernel kernelmat.Vector
	// Lambda is the penalty in ‖y − f‖² + λ‖f‖², scikit-learn's alpha. It is
	// chosen by leave-one-out error unless given.
	Lambda float64
	// ZeroMean fits the targets as they are instead of about their mean.
	ZeroMean bool
	// Weights multiplies each row's squared error, in the fit and in the search, as
	// scikit-learn's sample_weight does. Zero leaves a row out.
	Weights []float64
	// Landmarks, if set, confines the model to that many random rows (the Nyström
	// method). Time is then linear in the rows.
	Landmarks int
	// TuningRows is the most rows on which the leave-one-out error is computed,
	// 1,500 by default.
	TuningRows int

	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included.
	MaxMemory int64
	// Progress is told of each step, with a total of 0 where that is unknown.
	Progress func(stage string, done, total int)
}

// Summary describes a fit.
type Summary struct {
	// Ridge tells kernel ridge regression from a Gaussian process.
	Ridge bool `json:"ridge"`
	// Rows is the number of training samples.
	Rows int `json:"rows"`
	// Landmarks is the number of samples that a Nyström model keeps, and 0 for an
	// exact model.
	Landmarks int `json:"landmarks,omitempty"`
	// TuningRows is the number of samples on which parameters were chosen, and 0
	// if all were given.
	TuningRows int `json:"tuning_rows,omitempty"`
	// Repeats counts the rows that are copies of earlier ones. A process that fits its
	// parameters leaves them out, and ridge holds them out together.
	Repeats int `json:"repeats,omitempty"`
	// Mean is the prior mean, which is what the model predicts far from the data.
	Mean float64 `json:"mean"`
	// Noise is the noise variance of a process, or the λ of ridge regression.
	Noise float64 `json:"noise"`
	// Jitter is what had to be added to Noise to factor a singular matrix.
	Jitter float64 `json:"jitter,omitempty"`
	// LogLikelihood is the log marginal likelihood of a process on all rows.
	LogLikelihood float64 `json:"log_likelihood,omitempty"`
	// LeaveOneOutRMSE is the error of tuned ridge regression on the tuning rows.
	LeaveOneOutRMSE float64 `json:"leave_one_out_rmse,omitempty"`
	// Iterations counts the steps of the search that found the parameters.
	Iterations int `json:"iterations,omitempty"`
	// Converged is false if that search stopped at its iteration limit.
	Converged bool `json:"converged"`
}

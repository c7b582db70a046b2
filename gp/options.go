package gp

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Options tunes [Fit] and [FitOf]. A zero field means automatic.
type Options struct {
	// Kernel is where the search for the covariance starts. Each of its terms
	// gains a variance if it has none; one that it has is in the target's units,
	// squared. By default the evidence chooses its smoothness, whether the columns
	// share a length scale, and whether there is a season. [FitOf] takes
	// its kernel as an argument instead.
	Kernel kernelmat.Vector
	// FixKernel makes Kernel the covariance just as it is given.
	FixKernel bool
	// Noise is the variance of the noise in the targets. It is fitted unless given.
	Noise float64
	// Noiseless holds the noise at zero, so that the mean interpolates the targets.
	Noiseless bool
	// ZeroMean makes the prior mean 0 instead of the mean of the targets.
	ZeroMean bool
	// Trend, if set, takes the place of that mean.
	Trend *Trend
	// Classify takes targets of 0 and 1, and makes the process their log odds, by
	// Laplace's approximation. Its prior mean is 0, and it has no noise.
	Classify bool
	// Loss, if it is Poisson, Gamma or Tweedie, makes the process the logarithm of the targets' mean, by Laplace's
	// approximation. It then has a constant trend unless ZeroMean is set, and a target's variance is
	// Noise·mean^Power/weight. Tweedie's Power, between 1 and 2, is fitted unless given. Weights need such a loss.
	// Under Huber, a target pulls no harder for being over 1.345·√Noise away, and the prior mean is the median.
	Loss    Loss
	Power   float64
	Weights []float64
	// Landmarks, if set, makes the process sparse: at most that many rows stand for
	// all, and time is linear in the rows. A process that would not fit in MaxMemory
	// is made sparse unasked, which [Summary.Landmarks] shows.
	Landmarks int
	// Units gives, for columns that have been rescaled, the number that each was divided
	// by. The default kernel then also tries distances in the original units, which suits
	// the coordinates of a map, and [Summary.Period] is in those units.
	Units []float64

	// Starts is how many points the search starts from, since the likelihood can
	// have several peaks: 4 for a given kernel, and 1 above 500 rows or for each of
	// the default's candidates.
	Starts int
	// MaxIterations limits each search, to 200 by default.
	MaxIterations int
	// TuningRows is the most rows that the search sees, 2,000 by default and
	// 1,000 for classes or under a Loss. The model is then conditioned on all rows.
	TuningRows int
	// Times and Groups hold each row's time (NaN if unknown) and group (negative if it has
	// none). With groups and no times, the kernel and the noise of a regression are judged on whole groups.
	Times  []float64
	Groups []int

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
	if o.Classify && (o.Noiseless || o.Noise != 0) {
		err = check.Optionf("a process that classifies has no noise; leave out %s and %s",
			check.Option("Noise"), check.Option("Noiseless"))
	}
	if o.Noiseless && o.Landmarks > 0 {
		err = check.Optionf("a sparse process cannot interpolate; leave out %s or %s",
			check.Option("Noiseless"), check.Option("Landmarks"))
	}
	switch {
	case !o.Loss.multiplies() && (o.Loss != "" && o.Loss != Squared && o.Loss != Huber || o.Weights != nil):
		err = check.Optionf("a process has the losses squared, huber, poisson, gamma and tweedie, of which only the last three "+
			"take weights or an exposure; set %s to one of those", check.Option("Loss"))
	case (o.Loss.multiplies() || o.Loss == Huber) && (o.Classify || o.Noiseless):
		err = check.Optionf("a process under the loss %s neither classifies nor interpolates; leave out %s", o.Loss, check.Option("Loss"))
	case o.Loss.multiplies() && o.Trend == nil && !o.ZeroMean:
		o.Trend = &Trend{}
	}
	power, powerErr := o.Loss.power(o.Power)
	o.Power, o.MaxIterations = power, cmp.Or(o.MaxIterations, usualIterations)
	return o, cmp.Or(err, powerErr)
}

func (o *Options) fitsNoise() bool { return o.Noise == 0 && !o.Noiseless && !o.Classify }
func (o *Options) searches() bool {
	return !o.FixKernel || o.fitsNoise() || o.Loss == Tweedie && o.Power == 0
}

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
	// Trend, if set, is fitted without a penalty in the place of that mean. A loss
	// other than Squared has a constant one unless ZeroMean is set.
	Trend *Trend
	// Loss is Squared by default.
	Loss Loss
	// Quantile, between 0 and 1, is the one that the loss Quantile predicts. The
	// default is the median.
	Quantile float64
	// Power, between 1 and 2, is that of the loss Tweedie. The default is the likeliest.
	Power float64
	// Threshold is where the loss Huber turns straight, in the target's units. The
	// default is 1.345 robust standard deviations of the held-out residuals.
	Threshold float64
	// Weights multiplies each row's loss, in the fit and in the search, as
	// scikit-learn's sample_weight does. Zero leaves a row out.
	Weights []float64
	// Landmarks, if set, confines the model to that many random rows (the Nyström
	// method). Time is then linear in the rows.
	Landmarks int
	// TuningRows is the most rows on which the leave-one-out error is computed,
	// 1,500 by default, and 1,000 under a loss other than Squared.
	TuningRows int
	// Table is how package kernelnet fits a large table, of which the rows are a sample. They
	// then choose the settings and the landmarks, and the coefficients are those of the whole.
	Table *passes.Table

	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Times and Groups hold each row's time (NaN if unknown) and group (negative if it has
	// none). With them, what is chosen from the data is judged on later rows, or on whole groups.
	Times  []float64
	Groups []int

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included.
	MaxMemory int64
	// Progress is told of each step, with a total of 0 where that is unknown.
	Progress func(stage string, done, total int)
}

func (o *RidgeOptions) withDefaults() (*RidgeOptions, error) {
	o, err := check.Options(o)
	switch o.Loss = cmp.Or(o.Loss, Squared); {
	case !slices.Contains([]Loss{Squared, Logistic, Huber, Quantile}, o.Loss) && !o.Loss.multiplies():
		err = check.Optionf("there is no loss %q; set %s to squared, logistic, poisson, gamma, tweedie, huber or quantile",
			o.Loss, check.Option("Loss"))
	case o.Quantile != 0 && o.Loss != Quantile:
		err = check.Optionf("%s needs %s", check.Option("Quantile"), check.Worded("the loss Quantile", "Loss", "quantile"))
	case o.Threshold != 0 && o.Loss != Huber:
		err = check.Optionf("%s needs the loss Huber", check.Option("Threshold"))
	case o.Quantile >= 1:
		err = check.Optionf("%s is %v; give a number between 0 and 1, such as 0.9", check.Option("Quantile"), o.Quantile)
	case o.Loss == Quantile:
		o.Quantile = cmp.Or(o.Quantile, 0.5)
	}
	if o.Loss != Squared && o.Trend == nil && !o.ZeroMean {
		o.Trend = &Trend{}
	}
	power, powerErr := o.Loss.power(o.Power)
	o.Power = power
	return o, cmp.Or(err, powerErr)
}

// Summary describes a fit.
type Summary struct {
	// Ridge tells kernel ridge regression from a Gaussian process.
	Ridge bool `json:"ridge"`
	// Rows is the number of training samples.
	Rows int `json:"rows"`
	// Landmarks is the number of samples that a Nyström model or a sparse process
	// keeps, and 0 for an exact model.
	Landmarks int `json:"landmarks,omitempty"`
	// TuningRows is the number of samples on which parameters were chosen, and 0
	// if all were given.
	TuningRows int `json:"tuning_rows,omitempty"`
	// Repeats counts the rows that are copies of earlier ones. A process that fits its
	// parameters leaves them out, and ridge holds them out together.
	Repeats int `json:"repeats,omitempty"`
	// Mean is the prior mean, which is what a model without a trend predicts far
	// from the data.
	Mean float64 `json:"mean"`
	// Noise is the noise variance of a process, or the λ of ridge regression.
	Noise float64 `json:"noise"`
	// Loss is empty for the squared error. That of a process that classifies is Logistic.
	Loss Loss `json:"loss,omitempty"`
	// Quantile and Threshold are the settings of their losses, given or chosen.
	Quantile  float64 `json:"quantile,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
	// Power is that of the mean with which the variance goes, under a log link. Mean is then a logarithm.
	Power float64 `json:"power,omitempty"`
	// Jitter is what had to be added to Noise to factor a singular matrix.
	Jitter float64 `json:"jitter,omitempty"`
	// LogLikelihood is the log marginal likelihood of a process on all rows. With a
	// trend it is the restricted one, and for a sparse process a lower bound. Under a loss of numbers there is none.
	LogLikelihood float64 `json:"log_likelihood,omitempty"`
	// LeaveOneOutRMSE is the error of tuned ridge regression on the tuning rows.
	LeaveOneOutRMSE float64 `json:"leave_one_out_rmse,omitempty"`
	// HeldOutRMSE takes its place where Split is "time" or "group": it is of later rows, or of new groups.
	HeldOutRMSE float64 `json:"held_out_rmse,omitempty"`
	Split       string  `json:"split,omitempty"`
	// Period is that of the season that the default kernel found, if it found one, in the
	// original units of the column SeasonColumn, which counts from 0.
	Period       float64 `json:"period,omitempty"`
	SeasonColumn int     `json:"season_column,omitempty"`
	// Iterations counts the steps of the search that found the parameters.
	Iterations int `json:"iterations,omitempty"`
	// Converged is false if that search, or the Newton steps of a loss, stopped at
	// the limit.
	Converged bool `json:"converged"`
}

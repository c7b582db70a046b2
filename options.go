package kernelnet

import (
	"cmp"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/option"
	"github.com/kernelnet/kernelnet/knet"
	"github.com/kernelnet/kernelnet/svm"
)

// A Method is a kind of model.
type Method string

const (
	// KNet is the ridge-weighted Kernel Dependence Network. It is the default.
	KNet Method = "knet"
	// KNetPaper is the network as published. It always classifies.
	KNetPaper Method = "knet-paper"
	// SVM is the support vector machine: the C-SVM, or ε-SVR.
	SVM Method = "svm"
	// Ridge is kernel ridge regression. It classifies one class against the rest.
	Ridge Method = "ridge"
	// GP is a Gaussian process. It takes a label of numbers as numbers, unless the task
	// says otherwise, and classifies one class against the rest.
	GP Method = "gp"
)

// Options are the settings of a fit. Nil options work, and a zero field is chosen
// from the data. Setting a field that the method does not use is an error.
type Options struct {
	Method Method

	// Label names the column to predict. The default is the last, Weight aside.
	Label string
	// Task says whether the label holds classes or numbers, or that there is none.
	Task dataset.Task
	// Ignore names columns to leave out. Categorical and Numeric name columns to
	// read that way, whatever they look like.
	Ignore, Categorical, Numeric []string
	// Weight names a column with the weight of each row, for KNet, SVM and Ridge. It is
	// not an input. A weight of 2 counts as the row twice, and 0 leaves the row out.
	Weight string
	// Exposure names a column of numbers above 0, such as years insured, to which the label is in
	// proportion. KNet, Ridge and GP learn a rate from the other columns, and predict it times each row's exposure.
	Exposure string
	// Time names the column of dates or numbers that says when a row was recorded, and Group the
	// one that says whom it is about, such as a patient's ID. The fit is then judged on later rows,
	// and on new groups. By default a date and a repeating ID are found unasked; [None] says that
	// there is none. Both stay inputs, unless they are in Ignore.
	Time, Group string
	// Increasing and Decreasing name columns of numbers or dates, for KNet. As one of them rises in any
	// row, the prediction never falls, or never rises. Of two classes, that is the chance of the class
	// Positive: by default the one spelled 1, yes or true, or else the rarer.
	Increasing, Decreasing []string
	Positive               string
	// NoScale keeps numbers in their own units instead of standardising them.
	NoScale bool

	// Kernel is an expression such as "gaussian(sigma=2)+linear", for SVM, Ridge
	// and GP. Its parts may name their columns, as in "gaussian(columns=[x, y])". A
	// periodic or thin-plate kernel gets the columns centred, in their own units. A
	// string or graph kernel reads the table's one text column.
	Kernel string
	// Text names that column, if there are several or it looks like numbers. For KNet it
	// names a column to read as free text, whatever it looks like.
	Text string
	// Sigma is the bandwidth, in standardised units unless NoScale is set.
	Sigma float64
	// Lambda is the ridge penalty of KNet and Ridge, and the noise variance of GP.
	Lambda float64

	// Effort, from 1 to 5, trades the time of KNet for accuracy. The default is 3.
	Effort int
	// Width and Depth fix the directions that a network's layers keep, and their number.
	Width, Depth int
	// Features fixes the landmarks of KNet, Ridge and GP, or the random features of
	// KNetPaper. A GP that would not fit in MaxMemory takes landmarks unasked, with a note.
	Features int

	// C is the SVM's cost of a margin violation, and Epsilon the error that its
	// regression ignores.
	C, Epsilon float64
	// Tolerance and MaxIterations stop the SVM's solver, as in [svm.Options].
	Tolerance     float64
	MaxIterations int
	// Nu is the share of the rows that a one-class SVM may leave outside. The default is 0.5.
	Nu float64
	// Probability calibrates the SVM's probabilities. Networks always have them.
	Probability bool

	// FixKernel stops GP from tuning Kernel and Sigma, which are otherwise where its
	// search starts. Noiseless makes it interpolate the targets.
	FixKernel, Noiseless bool

	// ZeroMean makes Ridge or GP fit the targets as they are, instead of about their mean.
	ZeroMean bool
	// Trend is a part of Ridge or GP that is not penalised: "constant", "linear", or the
	// names of the columns that have a slope.
	Trend []string
	// Loss is "squared", "logistic", "poisson", "gamma", "tweedie", whose Power is between 1 and 2, or "huber".
	// KNet and Ridge also have "quantile". By default Quantiles, a Power or an Exposure choose it, the last as "poisson".
	Loss  gp.Loss
	Power float64
	// Quantile is what the loss "quantile" predicts, by default the median. For KNet,
	// Quantiles may list several instead, which never cross.
	Quantile  float64
	Quantiles []float64

	// ClassWeights multiplies the weight of the rows of each class that it names,
	// and Balanced gives every class the same total weight, in KNet and SVM.
	ClassWeights map[string]float64
	Balanced     bool

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the table included. The default is a share
	// of the machine's memory.
	MaxMemory int64
	// Checkpoint, for [FitStream], is a folder that keeps the result of each pass. The same
	// fit, started again after it was killed, goes on from there. A fit that ends empties it.
	Checkpoint string
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Progress is told of each finished step; total is 0 where it is not known.
	Progress func(stage string, done, total int)

	notes check.Notes // of the options that were left out for one of several labels
}

// withDefaults returns a checked copy of o with Method, Backend and Progress set.
func (o *Options) withDefaults() (*Options, error) {
	r, err := check.Options(o)
	r.Method, r.Backend = cmp.Or(r.Method, KNet), auto.Or(r.Backend)
	if r.Progress == nil {
		r.Progress = func(string, int, int) {}
	}
	return r, cmp.Or(option.Check(r, string(r.Method)), err, r.checkNovelty(), r.settleLoss())
}

// problem returns the settings of every method, with the given weights of the classes and the rows.
func (o *Options) problem(classWeights map[int]float64, weights []float64, maxMemory int64) *estimator.Problem {
	return &estimator.Problem{
		Network: knet.Options{
			Weights: weights,
			Method:  knet.Method(o.Method), Effort: o.Effort, Sigma: o.Sigma, Lambda: o.Lambda,
			Width: o.Width, Depth: o.Depth, Features: o.Features, Loss: o.numberLoss(), Power: o.Power, Quantiles: o.Quantiles,
			ClassWeights: classWeights, Balanced: o.Balanced, NoScale: o.NoScale,
			Seed: o.Seed, MaxMemory: maxMemory, Backend: o.Backend, Progress: o.Progress,
		},
		SVM: svm.Options{
			C: o.C, Epsilon: o.Epsilon, Probability: o.Probability, ClassWeights: classWeights, Balanced: o.Balanced,
			Weights: weights, Tolerance: o.Tolerance, MaxIterations: o.MaxIterations,
			Seed: o.Seed, MaxMemory: maxMemory, Backend: o.Backend, Progress: o.Progress,
		},
		Ridge: gp.RidgeOptions{
			Lambda: o.Lambda, ZeroMean: o.ZeroMean, Landmarks: o.Features, Weights: weights, Loss: o.Loss, Power: o.Power, Quantile: cmp.Or(o.Quantiles...),
			Seed: o.Seed, MaxMemory: maxMemory, Backend: o.Backend, Progress: o.Progress,
		},
		GP: gp.Options{
			FixKernel: o.FixKernel, Noise: o.Lambda, Noiseless: o.Noiseless, ZeroMean: o.ZeroMean, Landmarks: o.Features, Loss: gp.Loss(o.numberLoss()), Power: o.Power,
			Seed: o.Seed, MaxMemory: maxMemory, Backend: o.Backend, Progress: o.Progress,
		},
	}
}

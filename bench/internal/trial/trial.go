//go:build unix

// Package trial fits a model to some rows of a table and scores it on the others. Every
// benchmark of accuracy measures through it, so that their figures mean the same.
package trial

import (
	"context"
	"math"
	"runtime"
	"slices"
	"syscall"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
)

// Level is the share of the test rows that an interval should cover.
const Level = 0.9

// Split is the rows that train and the rows that test. The label is their last column.
type Split struct{ Train, Test *dataset.Table }

// Figures are a model's scores on the test rows. Those of the other task are NaN.
type Figures struct {
	Loss     float64 // log loss or RMSE
	Constant float64 // the loss of the training rows' base rates or mean

	Accuracy, BalancedAccuracy float64
	AUC                        float64 // of two classes only

	Coverage float64
	Width    float64 // of the mean interval, over the one width that would cover as many rows

	FitSeconds float64 // of the processor
	RowSeconds float64 // to predict one row from its text
}

func (f *Figures) each() []*float64 {
	return []*float64{&f.Loss, &f.Constant, &f.Accuracy, &f.BalancedAccuracy, &f.AUC, &f.Coverage, &f.Width, &f.FitSeconds, &f.RowSeconds}
}

// Run returns the mean figures of the splits, fitted on one thread. The options must name the task.
func Run(ctx context.Context, splits []Split, options kernelnet.Options) (mean Figures, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	options.Backend = auto.Default().WithThreads(1)
	for _, s := range splits {
		f, err := s.run(ctx, &options)
		if err != nil {
			return mean, err
		}
		for i, sum := range mean.each() {
			*sum += *f.each()[i] / float64(len(splits))
		}
	}
	return mean, nil
}

func (s Split) run(ctx context.Context, options *kernelnet.Options) (f Figures, err error) {
	for _, figure := range f.each() {
		*figure = math.NaN()
	}
	var model *kernelnet.Model
	f.FitSeconds, err = timed(func() (err error) {
		model, err = kernelnet.Fit(ctx, s.Train, options)
		return err
	})
	if err != nil {
		return f, err
	}
	m, err := model.Evaluate(ctx, s.Test, "")
	if err != nil {
		return f, err
	}
	train, err := s.Train.Target("", options.Task)
	if err != nil {
		return f, err
	}
	test, err := s.Test.Target("", options.Task)
	if err != nil {
		return f, err
	}
	if options.Task == dataset.Classify {
		f.Accuracy, f.BalancedAccuracy, f.Constant = m.Accuracy, m.BalancedAccuracy, baseRatesLoss(train, test)
		if m.HasLogLoss {
			f.Loss = m.LogLoss
		}
		if m.HasAUC && len(train.Classes) == 2 {
			f.AUC = m.AUC
		}
	} else {
		f.Loss, f.Constant = m.RMSE, math.Sqrt(stat.MomentAbout(2, test.Values, stat.Mean(train.Values, nil), nil))
	}
	if m.Interval == Level {
		p, err := model.Predict(ctx, s.Test, nil)
		if err != nil {
			return f, err
		}
		f.Coverage, f.Width = m.Coverage, m.Width/constantWidth(test.Values, p.Values, m.Coverage)
	}
	f.RowSeconds, err = timeRow(model, s.Test)
	return f, err
}

// baseRatesLoss gives a class that did not train the least probability, as [kernelnet.Metrics] does.
func baseRatesLoss(train, test *dataset.Target) (loss float64) {
	classes, labels := test.Match(train.Classes)
	rates := make([]float64, len(classes))
	for _, class := range train.Labels {
		rates[class] += 1 / float64(len(train.Labels))
	}
	for _, class := range labels {
		loss -= math.Log(max(rates[class], 1e-15)) / float64(len(labels))
	}
	return loss
}

// constantWidth is that of the narrowest interval about the predictions that has the coverage.
func constantWidth(actual, predicted []float64, coverage float64) float64 {
	misses := make([]float64, len(actual))
	for i, y := range actual {
		misses[i] = math.Abs(y - predicted[i])
	}
	slices.Sort(misses)
	return 2 * stat.Quantile(min(coverage, 1), stat.Empirical, misses, nil)
}

// timeRow returns the mean time to predict one row of t from its text.
func timeRow(model *kernelnet.Model, t *dataset.Table) (float64, error) {
	const calls = 2000
	columns, records := t.Columns(), make([]map[string]string, min(t.Len(), calls))
	for i := range records {
		records[i] = map[string]string{}
		for _, c := range columns {
			records[i][c.Name] = c.Text(i)
		}
	}
	seconds, err := timed(func() (err error) {
		for i := 0; i < calls && err == nil; i++ {
			_, err = model.PredictRecord(records[i%len(records)])
		}
		return err
	})
	return seconds / calls, err
}

// timed returns the user and system time that the process spends on work.
func timed(work func() error) (seconds float64, err error) {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on invalid arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC() // or this work would pay for the garbage of the last
	start := used()
	err = work()
	return (used() - start).Seconds(), err
}

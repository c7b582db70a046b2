//go:build unix

package main

import (
	"context"
	"fmt"
	"runtime"
	"syscall"
	"time"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// timedRows is how many one-row predictions are timed in each fold.
const timedRows = 2000

// figures are one model's means over the folds of a table. Times are CPU times.
type figures struct {
	loss       float64 // log loss or RMSE
	fitSeconds float64
	rowSeconds float64 // to predict one row; known only for our model
}

// measure fits the default model to a table whose last column is the label.
func measure(ctx context.Context, path, task string) (mean figures, err error) {
	options := kernelnet.Options{Backend: auto.Default().WithThreads(1)}
	switch task {
	case "classify":
		options.Task = dataset.Classify
	case "regress":
		options.Task = dataset.Regress
	default:
		return mean, fmt.Errorf("the task %q is neither classify nor regress", task)
	}
	t, err := table.Read(ctx, path, nil)
	if err != nil {
		return mean, err
	}
	folds := sets.ScoredFolds(t.Len())
	for fold := range folds {
		trainRows, testRows := sets.Fold(t.Len(), fold)
		train, test := t.Rows(trainRows), t.Rows(testRows)
		runtime.GC() // or this fit would pay for the garbage of the last
		start := cpuSeconds()
		model, err := kernelnet.Fit(ctx, train, &options)
		if err != nil {
			return mean, err
		}
		mean.fitSeconds += (cpuSeconds() - start) / float64(folds)
		metrics, err := model.Evaluate(ctx, test, "")
		if err != nil {
			return mean, err
		}
		mean.loss += (metrics.LogLoss + metrics.RMSE) / float64(folds) // the other task's is 0
		seconds, err := timeRow(model, test)
		if err != nil {
			return mean, err
		}
		mean.rowSeconds += seconds / float64(folds)
	}
	return mean, nil
}

// timeRow returns the mean time to predict one row of t from its text.
func timeRow(model *kernelnet.Model, t *dataset.Table) (float64, error) {
	records := make([]map[string]string, min(t.Len(), timedRows))
	for i := range records {
		records[i] = map[string]string{}
		for _, c := range t.Columns() {
			records[i][c.Name] = c.Text(i)
		}
	}
	runtime.GC()
	start := cpuSeconds()
	for i := range timedRows {
		if _, err := model.PredictRecord(records[i%len(records)]); err != nil {
			return 0, err
		}
	}
	return (cpuSeconds() - start) / timedRows, nil
}

// cpuSeconds returns the user and system time that this process has used.
func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on invalid arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

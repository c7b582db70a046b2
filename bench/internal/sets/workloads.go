package sets

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm"
)

// Workload is a fit whose use of threads is measured.
type Workload struct {
	Name string
	// Prepare loads the data from the folder dir, or only a few hundred rows if small is set.
	Prepare func(ctx context.Context, dir string, small bool) (Fit, error)
}

// Fit trains a model on a backend.
type Fit func(be backend.Backend) (Score, error)

// Score returns that model's log loss, RMSE or share of errors on held-out rows.
type Score func() (float64, error)

// Workloads are the main fits.
var Workloads = []Workload{
	onTable("knet-letter", kernelnet.KNet, dataset.Classify, "classes", "letter"),
	onTable("knet-adult", kernelnet.KNet, dataset.Classify, "tables", "adult"),
	onTable("knet-diamonds", kernelnet.KNet, dataset.Regress, "tables", "diamonds"),
	{"knet-rings", func(ctx context.Context, _ string, small bool) (Fit, error) {
		return tableFit(ctx, dataset.Rings(size(250_000, small), 1), kernelnet.Options{}), nil
	}},
	onTable("paper-face", kernelnet.KNetPaper, dataset.Classify, "paper", "face"),
	onTable("paper-letter", kernelnet.KNetPaper, dataset.Classify, "classes", "letter"),
	{"svm-electricity", func(ctx context.Context, dir string, small bool) (Fit, error) {
		t, err := Load(ctx, dir, "tables", "electricity")
		if err != nil {
			return nil, err
		}
		d, err := Cyclic(Thin(t, size(t.Len(), small)), Folds, 0)
		return svmFit(ctx, d), err
	}},
	{"svm-images", func(ctx context.Context, _ string, small bool) (Fit, error) {
		d, err := FashionMNIST(FashionDir, size(20_000, small), size(2000, small))
		return svmFit(ctx, d), err
	}},
	onWaves("ridge", 5000, ExactRidge),
	onWaves("gp", 1000, OptimisedGP),
}

func size(rows int, small bool) int {
	if small {
		return 200
	}
	return rows
}

func onTable(name string, method kernelnet.Method, task dataset.Task, group, set string) Workload {
	return Workload{name, func(ctx context.Context, dir string, small bool) (Fit, error) {
		t, err := Load(ctx, dir, group, set)
		if err != nil {
			return nil, err
		}
		return tableFit(ctx, Thin(t, size(t.Len(), small)), kernelnet.Options{Method: method, Task: task}), nil
	}}
}

// tableFit holds out the first fold of t.
func tableFit(ctx context.Context, t *dataset.Table, options kernelnet.Options) Fit {
	trainRows, testRows := Fold(t.Len(), 0)
	train, test := t.Rows(trainRows), t.Rows(testRows)
	return func(be backend.Backend) (Score, error) {
		options.Backend = be
		model, err := kernelnet.Fit(ctx, train, &options)
		return func() (float64, error) {
			metrics, err := model.Evaluate(ctx, test, "")
			if err != nil {
				return 0, err
			}
			return metrics.LogLoss + metrics.RMSE, nil // the other task's is 0
		}, err
	}
}

// FixedSVM has C = 10 and γ = 1/columns.
func FixedSVM(ctx context.Context, d *Split, be backend.Backend) (*svm.Model, error) {
	return svm.Fit(ctx, d.X, d.Labels, &svm.Options{Kernel: UnitGamma(d.X), C: 10, Backend: be})
}

func svmFit(ctx context.Context, d *Split) Fit {
	return func(be backend.Backend) (Score, error) {
		model, err := FixedSVM(ctx, d, be)
		return func() (float64, error) {
			labels, err := model.Classify(ctx, d.TestX)
			if err != nil {
				return 0, err
			}
			return 1 - Accuracy(labels, d.TestLabels), nil
		}, err
	}
}

// Regression fits numbers.
type Regression func(ctx context.Context, x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error)

// UnitGamma is the Gaussian kernel with γ = 1/columns, as the peers use.
func UnitGamma(x *mat.Dense) kernelmat.Gaussian {
	return kernelmat.Gaussian{Sigma: math.Sqrt(float64(x.RawMatrix().Cols) / 2)}
}

// ExactRidge is kernel ridge regression with λ = 0.1.
func ExactRidge(ctx context.Context, x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error) {
	return gp.FitRidge(ctx, x, y, &gp.RidgeOptions{Kernel: UnitGamma(x), Lambda: 0.1, Backend: be})
}

// OptimisedGP is a Gaussian process with a length scale for each column.
func OptimisedGP(ctx context.Context, x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error) {
	return gp.Fit(ctx, x, y, &gp.Options{Kernel: kernelmat.ARD{Kernel: kernelmat.Gaussian{}}, Backend: be})
}

// Waves returns n×8 rows of a smooth, noisy function.
func Waves(n int, from uint64) (x *mat.Dense, y []float64) {
	x, y = testkit.Normal(from, n, 8), testkit.Normal(from+1, n, 1).RawMatrix().Data
	for i := range y {
		y[i] /= 10
		for j, v := range x.RawRowView(i) {
			y[i] += math.Sin(v * 2 / float64(j+2))
		}
	}
	return x, y
}

func onWaves(name string, rows int, regress Regression) Workload {
	return Workload{name, func(ctx context.Context, _ string, small bool) (Fit, error) {
		x, y := Waves(size(rows, small), 1)
		test, want := Waves(100, 3)
		return func(be backend.Backend) (Score, error) {
			model, err := regress(ctx, x, y, be)
			return func() (float64, error) {
				got, err := model.Predict(ctx, test)
				if err != nil {
					return 0, err
				}
				return floats.Distance(got, want, 2) / math.Sqrt(float64(len(want))), nil
			}, err
		}, nil
	}}
}

// Thin returns at most so many rows of t, evenly spaced, since tables are often sorted by class.
func Thin(t *dataset.Table, most int) *dataset.Table {
	rows := make([]int, min(most, t.Len()))
	for k := range rows {
		rows[k] = k * t.Len() / len(rows)
	}
	return t.Rows(rows)
}

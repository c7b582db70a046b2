package sets

import (
	"context"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/svm"
)

// FashionDir is where Debian's dataset-fashion-mnist puts its files.
const FashionDir = "/usr/share/datasets/fashion-mnist"

// svmOnElectricity has two classes and few columns.
func svmOnElectricity(ctx context.Context, dir string, small bool) (Fit, error) {
	t, err := Load(ctx, dir, "tables", "electricity")
	if err != nil {
		return nil, err
	}
	if small {
		t = Thin(t, 400)
	}
	d, err := Cyclic(t, Folds, 0)
	return svmFit(ctx, d), err
}

// svmOnImages has ten classes and many columns.
func svmOnImages(ctx context.Context, _ string, small bool) (Fit, error) {
	d, err := FashionMNIST(FashionDir, size(20_000, small), size(2000, small))
	return svmFit(ctx, d), err
}

// svmFit has C = 10 and γ = 1/columns. Its score is the share of wrong labels.
func svmFit(ctx context.Context, d *Split) Fit {
	return func(be backend.Backend) (Score, error) {
		model, err := svm.Fit(ctx, d.X, d.Labels, &svm.Options{Kernel: UnitGamma(d.X), C: 10, Backend: be})
		return func() (float64, error) {
			labels, err := model.Classify(ctx, d.TestX)
			if err != nil {
				return 0, err
			}
			return 1 - Accuracy(labels, d.TestLabels), nil
		}, err
	}
}

package estimator

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/kernelmat"
)

var (
	ridgeOnRows   = newMethod(fitRidge, describeRegression)
	processOnRows = newMethod(fitProcess, describeRegression)
)

func fitRidge(ctx context.Context, x mat.Matrix, p *Problem) (*gp.Model, error) {
	p.Ridge.Kernel, _ = p.Kernel.(kernelmat.Vector)
	return gp.FitRidge(ctx, x, p.Values, &p.Ridge)
}

func fitProcess(ctx context.Context, x mat.Matrix, p *Problem) (*gp.Model, error) {
	p.GP.Kernel, _ = p.Kernel.(kernelmat.Vector)
	return gp.Fit(ctx, x, p.Values, &p.GP)
}

func ridgeOn[T any]() Method {
	return newMethod(func(ctx context.Context, x []T, p *Problem) (*gp.ModelOf[T], error) {
		return gp.FitRidgeOf(ctx, p.Kernel.(kernelmat.Kernel[T]), x, p.Values, &p.Ridge)
	}, describeRegression)
}

func processOn[T any]() Method {
	return newMethod(func(ctx context.Context, x []T, p *Problem) (*gp.ModelOf[T], error) {
		return gp.FitOf(ctx, p.Kernel.(kernelmat.Kernel[T]), x, p.Values, &p.GP)
	}, describeRegression)
}

func describeRegression[M interface {
	Summary() gp.Summary
	Kernel() K
}, K any](m M) Description {
	fit := m.Summary()
	d := Description{Kernel: fmt.Sprint(m.Kernel()), Values: map[string]float64{"lambda": fit.Noise}}
	if !fit.Ridge {
		d.Values = map[string]float64{"noise_variance": fit.Noise, "log_likelihood": fit.LogLikelihood}
	}
	d.addNonZero(map[string]float64{
		"jitter": fit.Jitter, "landmarks": float64(fit.Landmarks), "leave_one_out_rmse": fit.LeaveOneOutRMSE,
	})
	if fit.Repeats > 0 && !fit.Ridge {
		d.Notes.Addf("left out %s as exact copies of others, which would pass for measurements without noise",
			cell.Count(fit.Repeats, "row"))
	}
	if fit.Jitter > 0 {
		d.Notes.Addf("the kernel matrix was singular, so a jitter of %.2g was added to its diagonal", fit.Jitter)
	}
	if !fit.Converged {
		d.Notes.Addf("the search for the kernel's parameters stopped at its iteration limit")
	}
	return d
}

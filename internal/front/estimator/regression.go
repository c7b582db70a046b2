package estimator

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/score"
	"github.com/kernelnet/kernelnet/kernelmat"
)

var (
	ridgeOnRows   = withExposure(newMethod(fitRidge, describeRegression))
	processOnRows = withExposure(newMethod(fitProcess, describeRegression))
)

func fitRidge(ctx context.Context, x mat.Matrix, p *Problem) (*gp.Model, error) {
	if sparse.Is(x) {
		return nil, errDenseOnly("ridge")
	}
	p.Ridge.Kernel, _ = p.Kernel.(kernelmat.Vector)
	p.Ridge.Table = p.Table
	return gp.FitRidge(ctx, x, p.Values, &p.Ridge)
}

func fitProcess(ctx context.Context, x mat.Matrix, p *Problem) (*gp.Model, error) {
	if sparse.Is(x) {
		return nil, errDenseOnly("gp")
	}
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
	if d.Probabilities = fit.Loss == gp.Logistic; d.Probabilities {
		delete(d.Values, "noise_variance")
	}
	switch fit.Loss {
	case gp.Poisson, gp.Gamma, gp.Tweedie:
		d.Loss = score.Loss{Name: string(fit.Loss), Power: fit.Power}
		delete(d.Values, "log_likelihood")
	case gp.Huber:
		d.Loss = score.Loss{Name: string(fit.Loss), Threshold: fit.Threshold}
		delete(d.Values, "log_likelihood")
	case gp.Quantile:
		d.Loss = score.Loss{Name: string(fit.Loss), Levels: []float64{fit.Quantile}}
	}
	d.addNonZero(map[string]float64{
		"jitter": fit.Jitter, "landmarks": float64(fit.Landmarks), "leave_one_out_rmse": fit.LeaveOneOutRMSE,
		"period": fit.Period, "quantile": fit.Quantile, "huber_threshold": fit.Threshold, "power": fit.Power,
		fit.Split + "_split_rmse": fit.HeldOutRMSE,
	})
	if fit.Repeats > 0 && !fit.Ridge {
		d.Notes.Addf("left out %s for repeating another exactly; copies would make the fit overconfident",
			cell.Count(fit.Repeats, "row"))
	}
	if fit.Jitter > 0 {
		d.Notes.Addf("the kernel matrix was singular, so a jitter of %.2g was added to its diagonal", fit.Jitter)
	}
	switch {
	case fit.Converged:
	case fit.Ridge:
		d.Notes.Addf("the solver stopped at its iteration limit; a larger %s converges sooner", check.Option("Lambda"))
	default:
		d.Notes.Addf("the search for the kernel's parameters stopped at its iteration limit")
	}
	return d
}

// ProcessNotes tells what a Gaussian process, of which landmarks were asked, chose unasked.
func (in *Input) ProcessNotes(e Estimator, landmarks int) (notes check.Notes) {
	if all, ok := e.(oneVsRest); ok {
		e = all.models[0]
	}
	fit := e.Unwrap().(interface{ Summary() gp.Summary }).Summary()
	if fit.Landmarks > 0 && landmarks == 0 {
		notes.Addf("an exact Gaussian process would pass the memory limit, so this one is sparse; %s sets its landmarks",
			check.Option("Features"))
	}
	if fit.Period > 0 {
		column, unit := in.Encoder.Inputs()[in.Encoder.Sources()[fit.SeasonColumn]], ""
		if column.Kind == dataset.Date {
			unit = " days"
		}
		notes.Addf("found a season in column %s, with a period of %.4g%s", check.Column(column.Name), fit.Period, unit)
	}
	return notes
}

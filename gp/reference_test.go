package gp

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// must unwraps a result that the test expects to succeed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func kernel(format string, args ...any) kernelmat.Vector {
	return must(kernelmat.Parse(fmt.Sprintf(format, args...)))
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func wantClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\ngot  %.10g\nwant %.10g", what, got, want)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v containing %q", err, kind, text)
	}
}

func rmse(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }

type peerCase struct {
	Name   string
	Kernel map[string]any
	Params struct {
		Noise  float64 `json:"noise_variance"`
		Mean   float64 `json:"prior_mean"`
		Lambda float64
	}
	Inputs struct {
		X    [][]float64
		Y    []float64
		Test [][]float64 `json:"X_test"`
	}
	Outputs struct {
		Mean, Coef  []float64
		SD          []float64          `json:"sd_latent"`
		NoisySD     []float64          `json:"sd_with_noise"`
		Likelihood  float64            `json:"log_marginal_likelihood"`
		Gradient    map[string]float64 `json:"gradient_wrt_log"`
		Predictions []float64          `json:"predict_test"`
		LeaveOneOut []float64          `json:"leave_one_out_predictions"`
	}
}

func peerCases(t *testing.T, file string) []peerCase {
	var reference struct{ Cases []peerCase }
	testkit.ReadJSON(t, "testdata/"+file, &reference)
	return reference.Cases
}

const seasonal = "%v*gaussian(sigma=%v) + %v*gaussian(sigma=%v)*periodic(period=1, sigma=%v) + %v*gaussian(sigma=%v)"

func (c *peerCase) covariance() kernelmat.Vector {
	k := c.Kernel
	if k["name"] == "composite" {
		return kernel(seasonal, k["v1"], k["l1"], k["v2"], k["l2"], k["lp"], k["v3"], k["l3"])
	}
	return kernel("%v*%v(sigma=%v)", k["signal_variance"], k["name"], k["length"])
}

func TestProcessMatchesScikitLearn(t *testing.T) {
	for _, c := range peerCases(t, "gp.json") {
		opts := &Options{Kernel: c.covariance(), FixKernel: true, Noise: c.Params.Noise, ZeroMean: c.Params.Mean == 0}
		m := must(Fit(t.Context(), testkit.Matrix(c.Inputs.X), c.Inputs.Y, opts))
		p := must(m.Posterior(t.Context(), testkit.Matrix(c.Inputs.Test)))
		wantClose(t, c.Name+" mean", p.Mean, c.Outputs.Mean, 1e-9)
		wantClose(t, c.Name+" sd", p.SD, c.Outputs.SD, 1e-9)
		wantClose(t, c.Name+" noisy sd", p.NoisySD, c.Outputs.NoisySD, 1e-9)
		wantClose(t, c.Name+" likelihood", []float64{m.Summary().LogLikelihood}, []float64{c.Outputs.Likelihood}, 1e-9)

		if g := c.Outputs.Gradient; len(g) == 3 {
			l := newEvidence(newProblem(data[[]float64]{samples: c.Inputs.X, y: c.Inputs.Y}, opts.ZeroMean, run{}, 0), false)
			must(l.value(t.Context(), opts.Kernel, opts.Noise))
			wantClose(t, c.Name+" gradient", must(l.gradient(t.Context())), []float64{g["signal_variance"], g["length"], g["noise_variance"]}, 1e-7)
		}
	}
}

func TestSearchReachesScikitLearnsBestLikelihood(t *testing.T) {
	for _, c := range peerCases(t, "gp.json") {
		if !strings.Contains(c.Name, "optimised") {
			continue
		}
		opts := &Options{Kernel: kernelmat.Gaussian{}, ZeroMean: c.Params.Mean == 0}
		if c.Kernel["name"] == "composite" {
			opts.Kernel, opts.Starts = kernel(seasonal, 100, 20, 4, 50, 1, 0.1, 0.5), 1
		}
		s := must(Fit(t.Context(), testkit.Matrix(c.Inputs.X), c.Inputs.Y, opts)).Summary()
		t.Logf("%s: %.10f against %.10f", c.Name, s.LogLikelihood, c.Outputs.Likelihood)
		if s.LogLikelihood < c.Outputs.Likelihood-1e-9 || !s.Converged {
			t.Errorf("%s: got %+v, want a likelihood of %v", c.Name, s, c.Outputs.Likelihood)
		}
	}
}

func TestRidgeMatchesScikitLearn(t *testing.T) {
	for _, c := range peerCases(t, "kernel_ridge.json") {
		k := kernel("%s", map[string]string{"gaussian": "gaussian(sigma=4)", "polynomial": "polynomial(degree=2, gamma=0.1)"}[c.Name])
		m := must(FitRidge(t.Context(), testkit.Matrix(c.Inputs.X), c.Inputs.Y, &RidgeOptions{Kernel: k, Lambda: c.Params.Lambda, ZeroMean: true}))
		wantClose(t, c.Name+" coefficients", m.coef, c.Outputs.Coef, 1e-9)
		wantClose(t, c.Name+" predictions", must(m.Predict(t.Context(), testkit.Matrix(c.Inputs.Test))), c.Outputs.Predictions, 1e-9)

		loo := must(newProblem(data[[]float64]{samples: c.Inputs.X, y: c.Inputs.Y}, true, run{}, 0).leaveOneOut(t.Context(), k))
		errs := dense.Row(loo.errors([]float64{7, c.Params.Lambda}), 1)
		wantClose(t, c.Name+" leave-one-out", floats.SubTo(errs, c.Inputs.Y, errs), c.Outputs.LeaveOneOut, 1e-9)
	}
}

package gp

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// peers holds other libraries' values on one small problem.
type peers struct {
	X, Test                    [][]float64
	Y, Classes                 []float64
	Kriging                    []struct{ Mean, Variance []float64 }
	Spline, Interpolant        []float64
	Covariance                 []float64
	Probability                []float64
	LatentMean, LatentVariance []float64
	Evidence, BestEvidence     float64
	Logistic, Huber, Quantile  []float64
	HuberScale                 float64
	Amounts                    map[Loss][]float64
}

func readPeers(t *testing.T) (c peers, x, test *mat.Dense) {
	testkit.ReadJSON(t, "testdata/trends_and_losses.json", &c)
	return c, testkit.Matrix(c.X), testkit.Matrix(c.Test)
}

// reloaded returns m after saving, so that a test covers the file too.
func reloaded(m *Model, err error) *Model {
	var loaded Model
	must(0, loaded.UnmarshalBinary(must(must(m, err).MarshalBinary())))
	return &loaded
}

func squares(v []float64) []float64 { return mapSlice(v, func(v float64) float64 { return v * v }) }

func TestUniversalKrigingMatchesGstat(t *testing.T) {
	c, x, test := readPeers(t)
	for i, trend := range []*Trend{{}, {Columns: []int{0}}, {Linear: true}} {
		k := kernel("3*matern12(sigma=1.5)")
		m := reloaded(Fit(t.Context(), x, c.Y, &Options{Kernel: k, FixKernel: true, Noise: 0.2, Trend: trend}))
		p := must(m.Posterior(t.Context(), test))
		wantClose(t, "means", p.Mean, c.Kriging[i].Mean, 1e-9)
		wantClose(t, "variances", squares(p.NoisySD), c.Kriging[i].Variance, 1e-9)
		penalised := reloaded(FitRidge(t.Context(), x, c.Y, &RidgeOptions{Kernel: k, Lambda: 0.2, Trend: trend}))
		wantClose(t, "ridge", []float64{must(penalised.PredictRow(c.Test[1]))}, c.Kriging[i].Mean[1:2], 1e-9)
	}
}

func TestThinPlateMatchesSciPy(t *testing.T) {
	c, x, test := readPeers(t)
	k := kernelmat.ThinPlate{}
	m := reloaded(FitRidge(t.Context(), x, c.Y, &RidgeOptions{Kernel: k, Lambda: 0.5}))
	wantClose(t, "smoothing", must(m.Predict(t.Context(), test)), c.Spline, 1e-9)
	m = reloaded(Fit(t.Context(), x, c.Y, &Options{Kernel: k, FixKernel: true, Noiseless: true}))
	wantClose(t, "interpolation", must(m.Predict(t.Context(), test)), c.Interpolant, 1e-8)
	if at, away := must(m.Posterior(t.Context(), x)).SD, must(m.Posterior(t.Context(), test)).SD; floats.Max(at) > 1e-4 ||
		floats.Min(away) < 1e-2 {
		t.Errorf("the sd is %v at the rows and %v between them", at, away)
	}
}

func TestALinearTrendExtrapolatesPastDependentColumns(t *testing.T) {
	noise := testkit.Normal(1, 60, 2)
	x, y := mat.NewDense(60, 4, nil), make([]float64, 60)
	for i := range y {
		x.SetRow(i, []float64{1e6 + noise.At(i, 0), float64(i % 2), float64(1 - i%2), 7})
		y[i] = 2*noise.At(i, 0) + 5*float64(i%2) + 0.01*noise.At(i, 1)
	}
	for name, m := range map[string]*Model{
		"process":   must(Fit(t.Context(), x, y, &Options{Trend: &Trend{Linear: true}})),
		"ridge":     must(FitRidge(t.Context(), x, y, &RidgeOptions{Trend: &Trend{Linear: true}})),
		"landmarks": must(FitRidge(t.Context(), x, y, &RidgeOptions{Trend: &Trend{Linear: true}, Landmarks: 9})),
	} {
		constant, slopes := m.Trend()
		far := must(m.PredictRow([]float64{1e6 + 100, 1, 0, 7}))
		wantClose(t, name, append(slopes, far/100, constant/1e6), []float64{2, 5, 0, 0, 2.05, -2}, 0.02)
	}
	wantError(t, failure(Fit(t.Context(), x, y, &Options{Trend: &Trend{Columns: []int{4}}})), fault.ErrOption, "column 4")
}

func TestLeaveOneOutWithATrendIsThatOfRefitting(t *testing.T) {
	wantLeaveOneOutOfRefitting(t, RidgeOptions{Kernel: kernelmat.ThinPlate{}}, 1e-8)
}

func TestJointPosteriorMatchesScikitLearn(t *testing.T) {
	c, x, test := readPeers(t)
	m := must(Fit(t.Context(), x, c.Y, &Options{Kernel: kernel("3*gaussian(sigma=1.5)"), FixKernel: true, Noise: 0.2}))
	joint := must(m.Joint(t.Context(), test, 0))
	wantClose(t, "covariance", mat.DenseCopyOf(joint.Covariance).RawMatrix().Data, c.Covariance, 1e-9)
	draws := must(joint.Draw(t.Context(), 20000, 1))
	var sample mat.SymDense
	stat.CovarianceMatrix(&sample, draws.T(), nil)
	wantClose(t, "the draws' covariance", mat.DenseCopyOf(&sample).RawMatrix().Data, c.Covariance, 0.06)
	wantClose(t, "the draws' mean", dense.ColumnMeans(dense.Transpose(draws.RawMatrix())), joint.Mean, 0.03)
	wantError(t, failure(m.Joint(t.Context(), test, 100)), fault.ErrMemory, "fewer rows")
}

// At the optimum of ridge regression, λ‖f‖² = f·(y − f).
func TestExpansionHasTheNormThatRidgePenalises(t *testing.T) {
	c, x, _ := readPeers(t)
	m := must(FitRidge(t.Context(), x, c.Y, &RidgeOptions{Kernel: kernelmat.ThinPlate{}, Lambda: 0.5}))
	samples, a := m.Expansion()
	norm := must(kernelmat.SquaredNorm(t.Context(), must(kernelmat.NewSourceOf(m.Kernel(), samples, nil, nil)), a))
	f := must(m.Predict(t.Context(), x))
	wantClose(t, "penalty", []float64{0.5 * norm}, []float64{floats.Dot(f, c.Y) - floats.Dot(f, f)}, 1e-8)
}

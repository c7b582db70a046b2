package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// laplace finds the mode of a classifier's latent function. The evidence is
// differentiated there, so the tolerance is tight.
var laplace = ridge.Newton{Loss: likelihood.Logistic{}, Lambda: 1, Tolerance: 1e-13}

// laplaceEvidence is log p(y|f) − ½·fᵀK⁻¹f − ½·log det(I + W^½·K·W^½) at the mode f,
// where W holds the curvatures (Rasmussen and Williams, 2006, equation 3.32).
func laplaceEvidence(fit *system, mode *ridge.Mode) float64 {
	halfLog, _ := fit.volume()
	if fit.null != nil { // a flat prior on the trend's coefficients adds ½·log det(HᵀWH)
		halfLog += fit.null.volume()
	}
	return -mode.Objective - halfLog
}

// modeShift returns the u for which the evidence gains uᵀ·∂K·a as the mode moves.
// The inverse is (K + W⁻¹)⁻¹.
func modeShift(be backend.Backend, inverse blas64.General, mode *ridge.Mode) []float64 {
	skews := dense.Diagonal(inverse)
	for i, w := range mode.Working.Weights {
		variance := (1 - skews[i]/w) / w
		skews[i] = -variance * (1 - 2*sigmoid(mode.Scores[i])) / 2
	}
	return algebra.Product(be, blas.NoTrans, blas.NoTrans, asRow(skews), inverse).Data
}

func sigmoid(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// meanSigmoid returns the mean of sigmoid(f) for a normal f. That is the chance that f
// exceeds a logistic variable, so the trapezoid rule can run over whichever of the two
// is the narrower, where its error falls exponentially.
func meanSigmoid(mean, sd float64) float64 {
	const step = 0.5
	var sum, total float64
	if sd < 1 {
		for z := -8.0; z <= 8; z += step {
			density := math.Exp(-z * z / 2)
			sum, total = sum+density*sigmoid(mean+sd*z), total+density
		}
		return sum / total
	}
	for t := -30.0; t <= 30; t += step {
		p := sigmoid(t)
		sum, total = sum+p*(1-p)*math.Erfc((t-mean)/sd/math.Sqrt2)/2, total+p*(1-p)
	}
	return sum / total
}

// requireTwoClasses checks targets that stand for classes.
func requireTwoClasses(y []float64) error {
	if i := slices.IndexFunc(y, func(v float64) bool { return v != 0 && v != 1 }); i >= 0 {
		return check.Inputf("%s has the target %v; the logistic loss takes 0 or 1", fault.Place{Row: i + 1}, y[i])
	}
	if slices.Min(y) == slices.Max(y) {
		return check.Inputf("every target is %v; classification needs rows of both 0 and 1", y[0])
	}
	return nil
}

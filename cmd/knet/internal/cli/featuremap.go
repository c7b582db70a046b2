package cli

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

// writeFeatureMap writes φ(x) for each row of t, where φ(a)·φ(b) is the kernel or estimates it.
func (a *app) writeFeatureMap(ctx context.Context, t *dataset.Table, kernel any, f *gramFlags) error {
	in, kernel, err := a.kernelInput(t, kernel, f.text, &f.read)
	if err != nil {
		return err
	}
	if in.Encoder == nil {
		return check.Optionf("--feature-map needs a kernel on columns of numbers, not on %s", in.Kind)
	}
	if _, kernel, err = in.Source(t, kernel, a.seed, a.be); err != nil { // fills in the bandwidth
		return err
	}
	x, err := in.Encoder.Encode(t, nil)
	if err != nil {
		return err
	}
	features, err := a.featuresOf(ctx, kernel.(kernelmat.Vector), x, f.features)
	if err != nil {
		return err
	}
	return a.writeMatrix(ctx, features, "f", &f.out)
}

func (a *app) featuresOf(ctx context.Context, k kernelmat.Vector, x *mat.Dense, random int) (*mat.Dense, error) {
	polynomial, exact := k.(kernelmat.Polynomial)
	if _, linear := k.(kernelmat.Linear); linear {
		polynomial, exact = kernelmat.Polynomial{Degree: 1}, true
	}
	if exact && random > 0 {
		return nil, check.Optionf("the features of the kernel %v are exact; leave out --features", k)
	}
	rows, columns := x.Dims()
	if exact {
		if polynomial.Coef0 > 0 {
			columns++
		}
		count := combin.GeneralizedBinomial(float64(columns+polynomial.Degree-1), float64(polynomial.Degree))
		what := fmt.Sprintf("a table of %.6g polynomial features", count)
		if err := memory.Check(count*memory.Floats(rows, 1), a.maxMemory, what, "use the kernel itself"); err != nil {
			return nil, err
		}
		a.notef("the features are the weighted monomials of the kernel %v", k)
		return polynomial.Features(x)
	}
	m, err := rff.New(k, columns, &rff.Options{Features: random, Seed: a.seed, MaxMemory: a.maxMemory, Backend: a.be})
	if err != nil {
		return nil, err
	}
	a.notef("the dot products of these %d random features estimate the kernel %v", len(m.Phases()), k)
	return m.Transform(ctx, x)
}

package kernelmat

import (
	"context"
	"fmt"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// mercerTolerance is the share of a matrix's scale by which rounding may take
// an eigenvalue or a residual below zero.
const mercerTolerance = 1e-8

// Mercer is the outcome of [CheckMercer].
type Mercer struct {
	// Smallest and Largest are the extreme eigenvalues of the kernel matrix.
	Smallest, Largest float64
}

// Holds reports whether the matrix is positive semidefinite, up to rounding.
func (m Mercer) Holds() bool { return m.Smallest >= -mercerTolerance*m.Largest }

// Err returns nil if the condition holds, and otherwise an error that gives the
// eigenvalue.
func (m Mercer) Err() error {
	if m.Holds() {
		return nil
	}
	return notMercer(m.Smallest)
}

func notMercer(eigenvalue float64) error {
	return check.Optionf("the kernel is not positive semidefinite on these data, "+
		"where it has an eigenvalue of %.6g or less; use a Mercer kernel such as gaussian", eigenvalue)
}

// CheckMercer tests Mercer's condition on the samples of a symmetric source: that
// their kernel matrix has no negative eigenvalue. It takes cubic time, and at
// most maxMemory bytes (0 for the default limit).
func CheckMercer(ctx context.Context, src *Source, maxMemory int64) (Mercer, error) {
	if err := src.requireSymmetric("Mercer's condition"); err != nil {
		return Mercer{}, err
	}
	what := fmt.Sprintf("the spectrum of %d samples", src.rows)
	need := src.input + eigenCopies*memory.Floats(src.rows, src.rows)
	if err := memory.Check(need, maxMemory, what, "check a subset, or raise the limit"); err != nil {
		return Mercer{}, err
	}
	k, err := src.Dense(ctx, maxMemory)
	if err != nil {
		return Mercer{}, err
	}
	values, err := parallel.EigenSym(ctx, src.be, k.RawMatrix())
	if err != nil {
		return Mercer{}, err
	}
	return Mercer{values[len(values)-1], values[0]}, nil
}

// eigenCopies is the memory of an eigendecomposition, in copies of its matrix.
const eigenCopies = 4

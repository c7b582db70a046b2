package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Precomputed looks its values up in a symmetric matrix. Its samples are row
// numbers, from 0: fit on some and predict on others.
type Precomputed struct{ Matrix mat.Matrix }

// Eval implements [Kernel].
func (k Precomputed) Eval(a, b int) float64 { return k.Matrix.At(a, b) }

func (k Precomputed) validate(int) error {
	const tolerance = 1e-6 // admits a matrix that was stored in single precision
	a, err := check.Matrix("the precomputed matrix", k.Matrix)
	if err != nil {
		return err
	}
	if a.Rows != a.Cols {
		return check.Inputf("the precomputed matrix is %d×%d; "+
			"pass the square matrix of all samples, training and test", a.Rows, a.Cols)
	}
	for i := range a.Rows {
		for j, v := range dense.Row(a, i)[:i] {
			size := max(math.Abs(v), math.Abs(a.Data[i*a.Stride+i]), math.Abs(a.Data[j*a.Stride+j]))
			if mirror := a.Data[j*a.Stride+i]; math.Abs(v-mirror) > tolerance*size {
				return check.Inputf("the precomputed matrix has %v in row %d, column %d but %v opposite; "+
					"a kernel matrix is symmetric", v, i+1, j+1, mirror)
			}
		}
	}
	return nil
}

func (k Precomputed) String() string { return format(k) }

func (k Precomputed) describe() traits.Traits { return traits.Traits{Self: &k, Name: "precomputed"} }

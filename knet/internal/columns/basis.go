package columns

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// basis holds the eigenfunctions of a kernel over the cells of an axis. They are
// orthonormal over the rows, and orthogonal to the constant, so that a fit can
// treat their coefficients one at a time.
type basis struct {
	functions, squares blas64.General // a row for each function; squares is elementwise
	// The prior variance of each coefficient, up to a factor. The eigenvalues give a
	// rough function, as of a random walk, and their squares a smooth one.
	rough, smooth []float64
}

// newBasis decomposes the kernel exp(−|u − v|) between the positions, or the
// identity if there are none. The functions are orthogonal to line too, if it is given.
func newBasis(be backend.Backend, counts, positions, line []float64) (*basis, error) {
	n := len(counts)
	root := floats.ScaleTo(make([]float64, n), 1/floats.Sum(counts), counts)
	simd.Sqrt(root)
	k := dense.New(n, n)
	for i := range n {
		row := dense.Row(k, i)
		if positions == nil {
			row[i] = root[i] * root[i]
			continue
		}
		for j := range row {
			row[j] = -math.Abs(positions[i] - positions[j])
		}
		simd.Exp(row)
		simd.Mul(row, root)
		floats.Scale(root[i], row)
	}
	rank := n - 1
	deflate(be, k, root)
	if line != nil {
		direction := floats.MulTo(make([]float64, n), line, root)
		simd.Axpy(-simd.Dot(direction, root), root, direction)
		if norm := floats.Norm(direction, 2); norm > 1e-12 {
			floats.Scale(1/norm, direction)
			deflate(be, k, direction)
			rank--
		}
	}
	values := make([]float64, n)
	if err := be.EigenSym(k, values); err != nil {
		return nil, err
	}
	rank = min(rank, floats.Count(func(v float64) bool { return v > 1e-13 }, values))
	b := &basis{functions: dense.Rows(k, 0, rank), squares: dense.New(rank, n)}
	for i, v := range values[:rank] {
		function := dense.Row(b.functions, i)
		floats.Div(function, root)
		floats.MulTo(dense.Row(b.squares, i), function, function)
		v /= values[0]
		b.rough = append(b.rough, v)
		if positions != nil {
			v *= v
		}
		b.smooth = append(b.smooth, v)
	}
	return b, nil
}

// deflate replaces the symmetric K with (I − uuᵀ)·K·(I − uuᵀ), for a unit vector u.
func deflate(be backend.Backend, k blas64.General, u []float64) {
	w := dense.New(k.Rows, 1)
	be.Gemm(blas.NoTrans, blas.Trans, 1, k, dense.Of(1, len(u), u), 0, w)
	simd.Axpy(-simd.Dot(w.Data, u)/2, u, w.Data)
	for i := range k.Rows {
		simd.Axpy(-u[i], w.Data, dense.Row(k, i))
		simd.Axpy(-w.Data[i], u, dense.Row(k, i))
	}
}

// kronecker applies a matrix to each axis of a grid in turn.
type kronecker struct {
	be      backend.Backend
	buffers [2][]float64
}

// apply stores (op(A₁) ⊗ op(A₂) ⊗ …)·src in dst. Each product also moves its axis
// from first to last, so that after all of them the axes are in order again.
func (k *kronecker) apply(dst, src []float64, t blas.Transpose, matrices []blas64.General) {
	for i, a := range matrices {
		from, to, flipped := a.Cols, a.Rows, blas.Trans
		if t == blas.Trans {
			from, to, flipped = to, from, blas.NoTrans
		}
		rest := len(src) / from
		out := dense.Resize(&k.buffers[i%2], rest, to)
		k.be.Gemm(blas.Trans, flipped, 1, dense.Of(from, rest, src), a, 0, out)
		src = out.Data
	}
	copy(dst, src)
}

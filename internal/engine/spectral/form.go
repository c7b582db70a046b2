package spectral

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Form gathers Q = Rᵀ(Ψ − Diag(Ψ1))R from tiles of the strictly lower triangle Λ
// of Ψ. The diagonal cancels in Q, and leaving it out keeps Q accurate when K is
// close to the identity: with E = Diag((Λ + Λᵀ)1), Q is the symmetric part of
// Rᵀ(2ΛR − ER).
type Form struct {
	r, pulled blas64.General // pulled is 2ΛR
	degrees   blas64.General // a row per worker
}

// NewForm starts Q for the rows r, to be gathered by the given number of workers.
func NewForm(r blas64.General, workers int) *Form {
	return &Form{r, borrow(r.Rows, r.Cols), dense.New(workers, r.Rows)}
}

// Add takes in the tile of Ψ whose corner is element (i, j), and zeroes its part
// on and above the diagonal. Each strip of rows must be added by one worker, from j = 0 on.
func (f *Form) Add(be backend.Backend, worker int, tile blas64.General, i, j int) {
	degree := dense.Row(f.degrees, worker)
	for k := range tile.Rows {
		row := dense.Row(tile, k)
		clear(row[max(0, min(i+k-j, len(row))):])
		degree[i+k] += simd.Sum(row)
		simd.Axpy(1, row, degree[j:j+len(row)])
	}
	pulled := dense.Rows(f.pulled, i, i+tile.Rows)
	be.Gemm(blas.NoTrans, blas.NoTrans, 2, tile, dense.Rows(f.r, j, j+tile.Cols), float64(min(j, 1)), pulled)
}

// degree returns (Λ + Λᵀ)1.
func (f *Form) degree() []float64 {
	degree := make([]float64, f.r.Rows)
	for worker := range f.degrees.Rows {
		floats.Add(degree, dense.Row(f.degrees, worker))
	}
	return degree
}

// finish turns pulled into 2ΛR − ER.
func (f *Form) finish() {
	for i, d := range f.degree() {
		simd.Axpy(-d, dense.Row(f.r, i), dense.Row(f.pulled, i))
	}
}

// Matrix returns Q, and uses f up.
func (f *Form) Matrix(be backend.Backend) blas64.General {
	f.finish()
	defer release(f.pulled)
	q := borrow(f.r.Cols, f.r.Cols)
	be.Gemm(blas.Trans, blas.NoTrans, 1, f.r, f.pulled, 0, q)
	symmetrise(q)
	return q
}

// Diagonal returns the diagonal of Q, in time linear in the columns, and uses f up.
func (f *Form) Diagonal() []float64 {
	f.finish()
	defer release(f.pulled)
	product, diagonal := f.pulled, make([]float64, f.r.Cols)
	for i := range product.Rows {
		simd.Mul(dense.Row(product, i), dense.Row(f.r, i))
		simd.Axpy(1, dense.Row(product, i), diagonal)
	}
	return diagonal
}

// symmetrise replaces A with its symmetric part.
func symmetrise(a blas64.General) {
	const band = 16
	columns := borrow(band, a.Cols)
	defer release(columns)
	for lo := 0; lo < a.Rows; lo += band {
		hi := min(a.Rows, lo+band)
		simd.Transpose(columns.Data, columns.Stride, a.Data[lo:], a.Stride, hi, hi-lo)
		for i := lo; i < hi; i++ {
			row := dense.Row(a, i)[:i]
			floats.Scale(0.5, row)
			simd.Axpy(0.5, dense.Row(columns, i-lo)[:i], row)
		}
		for i := lo; i < hi; i++ {
			for j := lo; j < i; j++ {
				a.Data[j*a.Stride+i] = a.Data[i*a.Stride+j]
			}
		}
		simd.Transpose(a.Data[lo:], a.Stride, a.Data[lo*a.Stride:], a.Stride, hi-lo, lo)
	}
}

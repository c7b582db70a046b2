package backend_pure

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// eigensolver takes the steps of LAPACK's Dsyevd, with vectors in rows: it
// reduces A to tridiagonal form by reflections, decomposes that by divide and
// conquer, and reflects the vectors back.
type eigensolver struct {
	threads int

	// Reflection m is I − tau[m]·u·uᵀ, with u in the first m places of row m.
	reflectors blocked.Dense
	tau        []float64

	// The tridiagonal matrix; off[i] joins i−1 and i.
	diagonal, off []float64

	merger
	elimination elimination
	buffers     struct{ reflectors, vectors, rows, mixing, spectrum buffer[float64] }
}

// Solvers up to pooledSize rows are reused, as iterative methods call often.
const pooledSize = 1024

var eigensolvers = sync.Pool{New: func() any { return new(eigensolver) }}

// reduce returns a solver that holds the tridiagonal form of A/2^exponent.
func reduce(threads int, a blocked.Dense) (s *eigensolver, exponent int) {
	s = eigensolvers.Get().(*eigensolver)
	s.threads = threads
	exponent = s.load(a)
	s.tridiagonalise(a.Rows)
	return s, exponent
}

func (s *eigensolver) release(n int) {
	if n <= pooledSize {
		eigensolvers.Put(s)
	}
}

func eigenSym(threads int, a blocked.Dense, values []float64) bool {
	s, exponent := reduce(threads, a)
	defer s.release(a.Rows)
	if !s.decompose(a, a.Rows) {
		return false
	}
	for i, from := range s.order {
		values[i] = math.Ldexp(s.diagonal[from], exponent)
	}
	s.reflectBack(a)
	return true
}

// decompose finds every eigenvector of the tridiagonal form, and leaves the first k in the
// rows of Z. It leaves the values in the diagonal, and their descending order in s.order.
func (s *eigensolver) decompose(z blocked.Dense, k int) bool {
	n := z.Rows
	z.Scale(0)
	if !s.divide(s.diagonal[:n], s.off[:n], z) {
		return false
	}
	slices.Reverse(s.ascending(s.diagonal[:n]))
	sorted := s.buffers.rows.matrix(k, n)
	for i, from := range s.order[:k] {
		copy(sorted.Row(i), z.Row(from))
	}
	blocked.Copy(z, blas.NoTrans, sorted)
	return true
}

// load copies A for [simd.Sweep], divided by 2^exponent so that its largest
// element is near 1 and every tolerance can be absolute.
func (s *eigensolver) load(a blocked.Dense) (exponent int) {
	exponent = blocked.Exponent(a)
	side := oddLines(a.Rows) // whole blocks, too
	s.reflectors = s.buffers.reflectors.matrix(side, side)
	scale := math.Ldexp(1, -exponent)
	for i := range side {
		row, block := s.reflectors.Row(i), i&^(simd.SweepBlock-1)
		if clear(row[:block+simd.SweepBlock]); i < a.Rows {
			simd.Axpy(scale, a.Row(i)[:i+1], row)
			for j := block; j < i; j++ {
				s.reflectors.Row(j)[i] = row[j]
			}
		}
	}
	return exponent
}

// tridiagonalise clears the rows from the last upwards. Each reflection changes
// A by −v·wᵀ − w·vᵀ; that is put off until the next one's pass over A, which
// halves the traffic to memory.
func (s *eigensolver) tridiagonalise(n int) {
	a := s.reflectors
	vectors := s.buffers.vectors.matrix(6, a.Cols)
	clear(vectors.Data)
	s.diagonal, s.off, s.tau = vectors.Row(0), vectors.Row(1), vectors.Row(2)
	v, w, p := vectors.Row(3), vectors.Row(4), vectors.Row(5)
	for m := n - 1; m >= 0; m-- {
		u := a.Row(m)
		simd.Axpy(-v[m], w[:m+1], u)
		simd.Axpy(-w[m], v[:m+1], u)
		s.diagonal[m] = u[m]
		clear(u[m:])
		if m == 0 {
			break
		}
		s.off[m], s.tau[m] = reflector(u[:m])
		v[m], w[m] = 0, 0
		simd.Sweep(a.Data, a.Stride, m, v, w, u, p)

		tau := s.tau[m]
		copy(v, u[:m])
		clear(w[:m])
		simd.Axpy(tau, p[:m], w)
		simd.Axpy(-tau/2*simd.Dot(w[:m], u), u[:m], w)
	}
}

// reflector overwrites x with the u for which (I − tau·u·uᵀ)·x is zero but for
// a last element beta.
func reflector(x []float64) (beta, tau float64) {
	const negligible = 1e-60 // far below rounding error, and far above underflow
	head, last := x[:len(x)-1], x[len(x)-1]
	squares := simd.Dot(head, head)
	if squares < negligible {
		clear(x)
		return last, 0
	}
	beta = -math.Copysign(math.Sqrt(squares+last*last), last)
	floats.Scale(1/(last-beta), head)
	x[len(head)] = 1
	return beta, (beta - last) / beta
}

// reflectBack multiplies Z by the reflections in order. A batch of them, with
// their vectors in the rows of U, is I − Uᵀ·L⁻ᵀ·U, where L is the lower triangle
// of U·Uᵀ with 1/tau on its diagonal.
func (s *eigensolver) reflectBack(z blocked.Dense) {
	n := z.Cols
	batch := 24 * min(1+z.Rows/250, 4) // wider batches waste work, but multiply faster
	for lo := 2; lo < n; lo += batch { // the first two are the identity
		hi := min(lo+batch, n)
		u, part := s.reflectors.Slice(lo, hi, 0, hi), z.Slice(0, z.Rows, 0, hi)
		scratch := s.buffers.rows.matrix(z.Rows+u.Rows, u.Rows)
		l, projections := scratch.Slice(0, u.Rows, 0, u.Rows), scratch.Slice(u.Rows, scratch.Rows, 0, u.Rows)
		syrk(blas.NoTrans, 1, u, 0, l)
		for i, tau := range s.tau[lo:hi] {
			if l.Row(i)[i] = 1; tau != 0 {
				l.Row(i)[i] = 1 / tau
			}
		}
		s.gemm(blas.Trans, 1, part, u, 0, projections)
		solve(blas.Right, blas.Trans, l, projections)
		s.gemm(blas.NoTrans, -1, projections, u, 1, part)
	}
}

func (s *eigensolver) gemm(tB blas.Transpose, alpha float64, a, b blocked.Dense, beta float64, c blocked.Dense) {
	blocked.Gemm(gemm64, s.threads, blas.NoTrans, tB, alpha, a, b, beta, c)
}

// ascending returns the order that sorts x. It is valid until the next call.
func (s *eigensolver) ascending(x []float64) []int {
	s.order = s.order[:0]
	for i := range x {
		s.order = append(s.order, i)
	}
	slices.SortFunc(s.order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	return s.order
}

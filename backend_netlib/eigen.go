//go:build netlib && cgo

package backend_netlib

import (
	"math"
	"slices"

	"gonum.org/v1/netlib/lapack/lapacke"

	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// maxEigenSize is the largest order whose workspace size, 2n² + 6n + 1, LAPACK
// can hold in 32 bits.
const maxEigenSize = 32766

// blockingWork is the workspace with which LAPACK can reflect n columns in blocks.
func blockingWork(n int) int { return 70*n + 4200 }

func dsyevd(_ int, a blocked.Dense, values []float64) bool {
	n := a.Rows
	work, iwork := make([]float64, min(2*n*n+blockingWork(n), math.MaxInt32)), make([]int32, 5*n+3)
	enter(a.Stride)
	defer leave()
	if !lapacke.Dsyevd('V', 'L', n, a.Data, a.Stride, values, work, len(work), iwork, len(iwork)) {
		return false
	}
	slices.Reverse(values)
	ascending := blocked.Dense{Rows: n, Cols: n, Stride: n, Data: work}
	blocked.Transpose(ascending, a)
	for i := range n {
		copy(a.Row(i), ascending.Row(n-1-i))
	}
	return true
}

// eigenTop takes the steps of Dsyevr one by one. That routine itself miscounts tied
// eigenvalues, and then writes outside its workspace.
func eigenTop(_ int, a blocked.Dense, values []float64, count func([]float64) int) bool {
	n, exponent := a.Rows, blocked.Exponent(a)
	a.Scale(math.Ldexp(1, -exponent))
	t := blocked.Tridiagonal{Diagonal: make([]float64, n), Off: make([]float64, n-1)}
	tau, scaled, work := make([]float64, n), make([]float64, n), make([]float64, blockingWork(n))
	reduce := func() bool {
		enter(a.Stride)
		defer leave()
		ok := lapacke.Dsytrd('L', n, a.Data, a.Stride, t.Diagonal, t.Off, tau, work, len(work))
		copy(scaled, t.Diagonal)
		return ok && lapacke.Dsterf(n, scaled, slices.Clone(t.Off))
	}
	if !reduce() {
		return false
	}
	slices.Reverse(scaled)
	t.Norm = max(scaled[0], -scaled[n-1])
	for i, v := range scaled {
		values[i] = math.Ldexp(v, exponent)
	}
	k := count(values)
	if k == 0 {
		return true
	}

	z := blocked.Dense{Rows: k, Cols: n, Stride: n, Data: make([]float64, k*n)}
	enter()
	defer leave()
	if found := blocked.FewVectors(k, n) && dstein(t, scaled[:k], z); !found && !dstedc(t, z) {
		return false
	}
	ok := lapacke.Dormtr('R', 'L', 'T', k, n, a.Data, a.Stride, tau, z.Data, n, work, len(work))
	for i := range k {
		copy(a.Row(i), z.Row(i))
	}
	return ok
}

// dstein fills Z with the vectors of the descending values by inverse iteration, if it can.
func dstein(t blocked.Tridiagonal, values []float64, z blocked.Dense) bool {
	k, n := z.Rows, z.Cols
	// LAPACKE looks at n values, and all belong to the one block that ends at n.
	ascending, block := make([]float64, n), slices.Repeat([]int32{1}, n)
	copy(ascending, values)
	slices.Reverse(ascending[:k])
	columns, ends := make([]float64, n*k), slices.Repeat([]int32{int32(n)}, n)
	work, iwork, failed := make([]float64, 5*n), make([]int32, n), make([]int32, n)
	if !lapacke.Dstein(n, t.Diagonal, t.Off, k, ascending, block, ends, columns, k, work, iwork, failed) {
		return false
	}
	takeLastColumns(z, columns, k)
	for i, value := range values {
		if !t.Settle(z, i, value) {
			return false
		}
	}
	return true
}

// dstedc fills Z with the leading vectors by divide and conquer, which uses T up.
func dstedc(t blocked.Tridiagonal, z blocked.Dense) bool {
	n := z.Cols
	columns, work, iwork := make([]float64, n*n), make([]float64, n*n+4*n+1), make([]int32, 5*n+3)
	ok := lapacke.Dstedc('I', n, t.Diagonal, t.Off, columns, n, work, len(work), iwork, len(iwork))
	takeLastColumns(z, columns, n)
	return ok
}

// takeLastColumns fills the rows of Z with the columns of a matrix of that width, from the last back.
func takeLastColumns(z blocked.Dense, data []float64, width int) {
	for i := range z.Rows {
		for j := range z.Row(i) {
			z.Row(i)[j] = data[j*width+width-1-i]
		}
	}
}

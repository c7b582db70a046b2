package dense

import (
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
)

// Scratch is a matrix of arbitrary contents, on loan from a pool.
type Scratch struct {
	blas64.General
	buffer []float64
}

var pool = sync.Pool{New: func() any { return new(Scratch) }}

// Borrow returns an r×c matrix. It does not allocate once warm.
func Borrow(r, c int) *Scratch {
	s := pool.Get().(*Scratch)
	s.General = Resize(&s.buffer, r, c)
	return s
}

// Release ends the loan.
func (s *Scratch) Release() { pool.Put(s) }

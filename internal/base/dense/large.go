package dense

import "gonum.org/v1/gonum/blas/blas64"

// NewLarge is [New] for a matrix that may take many megabytes and will be filled.
// It asks for huge pages, without which page faults cost more than a kernel's values.
func NewLarge(r, c int) blas64.General {
	const worthwhile = 1 << 20 // elements
	a := New(r, c)
	if len(a.Data) >= worthwhile {
		adviseHugePages(a.Data)
	}
	return a
}

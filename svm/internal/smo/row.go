package smo

import (
	"unsafe"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Row is a cached row of the matrix, in one of two precisions. Rounds are bound by reading
// rows from memory, so values that are no better than single precision are kept in that.
type Row struct {
	Double []float64
	Single []float32
}

// rowIn views a buffer as a row of n values.
func rowIn(buffer []float64, n int, single bool) Row {
	if single {
		return Row{Single: unsafe.Slice((*float32)(unsafe.Pointer(&buffer[0])), 2*len(buffer))[:n]}
	}
	return Row{Double: buffer[:n]}
}

// Set stores values from the given place on.
func (r Row) Set(from int, values []float64) {
	if r.Single != nil {
		simd.Narrow(r.Single[from:], values)
	} else {
		copy(r.Double[from:], values)
	}
}

func (r Row) gather(dst []float64, places []int) {
	if r.Single != nil {
		gather(dst, r.Single, places)
	} else {
		gather(dst, r.Double, places)
	}
}

func gather[T simd.Float](dst []float64, row []T, places []int) {
	dst = dst[:len(places)]
	for at, j := range places {
		dst[at] = float64(row[j])
	}
}

// addTo adds the row, times a weight, to elements lo to hi-1 of dst.
func (r Row) addTo(dst []float64, weight float64, lo, hi int) {
	if r.Single != nil {
		simd.AxpySingle(weight, r.Single[lo:hi], dst[lo:hi])
	} else {
		simd.Axpy(weight, r.Double[lo:hi], dst[lo:hi])
	}
}

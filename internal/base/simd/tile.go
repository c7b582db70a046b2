package simd

import (
	"math/bits"
	"unsafe"
)

// Float is an element type.
type Float interface{ float32 | float64 }

// SizeOf returns the size of an element in bytes.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// as reinterprets the first element of x, once its size has shown its type.
func as[U, T Float](x []T) *U { return (*U)(unsafe.Pointer(&x[0])) }

// PanelWidth returns the number of columns of B that a kernel takes at once.
func PanelWidth[T Float](l Level) int {
	switch l {
	case AVX512:
		return 3 * 64 / SizeOf[T]()
	case AVX2:
		return 3 * 32 / SizeOf[T]()
	case NEON:
		return 6 * 16 / SizeOf[T]()
	}
	return 1
}

// StripHeight is a multiple of the number of rows that every kernel takes at once.
const StripHeight = 8

// Aligned returns n zeros that start on a cache line.
func Aligned[T Float](n int) []T {
	const line = 64
	x := make([]T, n+line/SizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&x[0]))%line) / SizeOf[T]()
	return x[skip : skip+n : skip+n]
}

// Block describes the operands of C (M×N) from A (M×K) and B (K×N), none empty.
// B is cut into panels of w = [PanelWidth] columns, so that
//
//	A(i, p) = A[i·ARow + p·AStep]
//	B(p, j) = B[p·BStep + j/w·BPanel + j%w]
//	C(i, j) = C[i·CRow + j]
//
// A row-major B has BPanel = w, and a packed one, which is faster, BStep = w.
// Each element of C is summed in order of p, whatever M and N are. The caller
// keeps N·K to about a cache's size, which also keeps calls to assembly short.
type Block[T Float] struct {
	Level         Level
	M, N, K       int
	A, B, C       []T
	ARow, AStep   int
	BStep, BPanel int
	CRow          int
}

// mustFit makes the bounds checks that assembly leaves out.
func (b *Block[T]) mustFit() {
	var panels, rest int
	// Dividing by a constant is much faster.
	switch last := b.N - 1; PanelWidth[T](b.Level) {
	case 48:
		panels, rest = last/48, last%48
	case 24:
		panels, rest = last/24, last%24
	case 12:
		panels, rest = last/12, last%12
	default:
		panels = last
	}
	_ = b.A[(b.M-1)*b.ARow+(b.K-1)*b.AStep]
	_ = b.B[(b.K-1)*b.BStep+panels*b.BPanel+rest]
	_ = b.C[(b.M-1)*b.CRow+b.N-1]
}

// height returns the largest power of two within both arguments.
func height(rows, tallest int) int { return 1 << (bits.Len(uint(min(rows, tallest))) - 1) }

// Product computes C = alpha·A·B + beta·C, without reading C if beta is zero.
// It has no portable form: gonum serves there.
func (b *Block[T]) Product(alpha, beta T) {
	b.mustFit()
	tallest := 4
	if b.Level == AVX512 {
		tallest = 8
	}
	for i, rows := 0, 0; i < b.M; i += rows {
		rows = height(b.M-i, tallest)
		a, c := b.A[i*b.ARow:], b.C[i*b.CRow:]
		switch double := SizeOf[T]() == 8; {
		case b.Level == AVX512 && double:
			product64AVX512(rows, b.N, b.K, as[float64](a), b.ARow, b.AStep, as[float64](b.B), b.BStep, b.BPanel, as[float64](c), b.CRow, float64(alpha), float64(beta))
		case b.Level == AVX512:
			product32AVX512(rows, b.N, b.K, as[float32](a), b.ARow, b.AStep, as[float32](b.B), b.BStep, b.BPanel, as[float32](c), b.CRow, float32(alpha), float32(beta))
		case b.Level == AVX2 && double:
			product64AVX2(rows, b.N, b.K, as[float64](a), b.ARow, b.AStep, as[float64](b.B), b.BStep, b.BPanel, as[float64](c), b.CRow, float64(alpha), float64(beta))
		case b.Level == AVX2:
			product32AVX2(rows, b.N, b.K, as[float32](a), b.ARow, b.AStep, as[float32](b.B), b.BStep, b.BPanel, as[float32](c), b.CRow, float32(alpha), float32(beta))
		case b.Level == NEON && double:
			product64NEON(rows, b.N, b.K, as[float64](a), b.ARow, b.AStep, as[float64](b.B), b.BStep, b.BPanel, as[float64](c), b.CRow, float64(alpha), float64(beta))
		case b.Level == NEON:
			product32NEON(rows, b.N, b.K, as[float32](a), b.ARow, b.AStep, as[float32](b.B), b.BStep, b.BPanel, as[float32](c), b.CRow, float32(alpha), float32(beta))
		default:
			panic("simd: no portable product")
		}
	}
}

// SquaredDistances computes C(i, j) = Σₚ (A(i, p) − B(p, j))², for contiguous
// rows of A and packed B. NEON has it only in double precision.
func SquaredDistances[T Float](b *Block[T]) {
	b.mustFit()
	tallest := 4
	if b.Level == AVX2 {
		tallest = 2
	}
	for i, rows := 0, 0; i < b.M; i += rows {
		rows = height(b.M-i, tallest)
		a, c := b.A[i*b.ARow:], b.C[i*b.CRow:]
		switch double := SizeOf[T]() == 8; {
		case b.Level == AVX512 && double:
			distances64AVX512(rows, b.N, b.K, as[float64](a), b.ARow, 1, as[float64](b.B), b.BStep, b.BPanel, as[float64](c), b.CRow)
		case b.Level == AVX512:
			distances32AVX512(rows, b.N, b.K, as[float32](a), b.ARow, 1, as[float32](b.B), b.BStep, b.BPanel, as[float32](c), b.CRow)
		case b.Level == AVX2 && double:
			distances64AVX2(rows, b.N, b.K, as[float64](a), b.ARow, 1, as[float64](b.B), b.BStep, b.BPanel, as[float64](c), b.CRow)
		case b.Level == AVX2:
			distances32AVX2(rows, b.N, b.K, as[float32](a), b.ARow, 1, as[float32](b.B), b.BStep, b.BPanel, as[float32](c), b.CRow)
		case b.Level == NEON && double:
			distancesNEON(rows, b.N, b.K, as[float64](a), b.ARow, 1, as[float64](b.B), b.BStep, b.BPanel, as[float64](c), b.CRow)
		case b.Level == NEON:
			panic("simd: no distances in single precision")
		default:
			rows = 1
			distancesPortable(c[:b.N], a[:b.K], b.B, b.BPanel)
		}
	}
}

// distancesPortable takes points in pairs, to overlap their chains of additions.
func distancesPortable[T Float](dst, x, points []T, stride int) {
	for j := 0; j < len(dst); j += 2 {
		next := min(j+1, len(dst)-1)
		y, z := points[j*stride:][:len(x)], points[next*stride:][:len(x)]
		var toY, toZ T
		for p, v := range x {
			toY += (v - y[p]) * (v - y[p])
			toZ += (v - z[p]) * (v - z[p])
		}
		dst[j], dst[next] = toY, toZ
	}
}

// FinishDistances adds s = norm + norms[j] to each x[j]. Where less than
// tolerance·s is left it stores −1 instead, and then it returns true.
func FinishDistances(x, norms []float64, norm, tolerance float64) (cancelled bool) {
	switch norms = norms[:len(x)]; level {
	case AVX512:
		return finishAVX512(x, norms, norm, tolerance)
	case AVX2:
		return finishAVX2(x, norms, norm, tolerance)
	case NEON:
		return finishNEON(x, norms, norm, tolerance)
	}
	for j, other := range norms {
		s := norm + other
		if x[j] += s; !(x[j] >= tolerance*s) {
			x[j], cancelled = -1, true
		}
	}
	return cancelled
}

// Transpose stores src[i·srcRow + j] in dst[j·dstRow + i], for i below rows and
// j below cols.
func Transpose[T Float](dst []T, dstRow int, src []T, srcRow, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = dst[(cols-1)*dstRow+rows-1], src[(rows-1)*srcRow+cols-1]
	const band = 64 // rows of dst, whose lines stay in cache until they are full
	var rows4, cols4 int
	if level != Portable {
		rows4, cols4 = rows&^3, cols&^3
	}
	for lo := 0; lo < cols; lo += band {
		hi := min(lo+band, cols)
		for i := 0; i < rows4 && lo < cols4; i += 8 {
			to, from, n := dst[lo*dstRow+i:], src[i*srcRow+lo:], min(hi, cols4)-lo
			switch rows, double := min(8, rows4-i), SizeOf[T]() == 8; {
			case level == NEON && double:
				transpose64NEON(as[float64](to), dstRow, as[float64](from), srcRow, rows, n)
			case level == NEON:
				transpose32NEON(as[float32](to), dstRow, as[float32](from), srcRow, rows, n)
			case double:
				transpose64AVX2(as[float64](to), dstRow, as[float64](from), srcRow, rows, n)
			default:
				transpose32AVX2(as[float32](to), dstRow, as[float32](from), srcRow, rows, n)
			}
		}
		for i := rows4; i < rows; i++ {
			for j, v := range src[i*srcRow+lo : i*srcRow+hi] {
				dst[(lo+j)*dstRow+i] = v
			}
		}
	}
	for j := cols4; j < cols; j++ {
		for i := range rows4 {
			dst[j*dstRow+i] = src[i*srcRow+j]
		}
	}
}

// Pack stores the k×n matrix B in dst as the panels of a level, each of k
// rows. B is src, or its transpose.
func Pack[T Float](l Level, dst, src []T, srcRow int, transposed bool, k, n int) {
	width := PanelWidth[T](l)
	if transposed {
		for j := 0; j < n; j += width {
			Transpose(dst[j*k:], width, src[j*srcRow:], srcRow, min(width, n-j), k)
		}
		return
	}
	size, panels := SizeOf[T](), (n+width-1)/width
	_, _ = dst[panels*width*k-1], src[(k-1)*srcRow+n-1]
	switch to, from := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]); l {
	case AVX512:
		packAVX512((*byte)(to), (*byte)(from), srcRow*size, k, n*size/4)
	case AVX2:
		packAVX2((*byte)(to), (*byte)(from), srcRow*size, k, n*size/4)
	case NEON: // copy is vector code already
		for p := range k {
			for j := 0; j < n; j += width {
				copy(dst[j*k+p*width:], src[p*srcRow+j:p*srcRow+min(j+width, n)])
			}
		}
	default:
		Transpose(dst, k, src, srcRow, k, n)
	}
}

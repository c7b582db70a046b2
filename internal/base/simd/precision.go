package simd

// vectorPart returns how many of n elements the kernels between precisions take. Those
// do not yield to the scheduler, so callers keep n to a row's length.
func vectorPart(n int) int {
	if level == AVX2 || level == AVX512 {
		return n &^ 7
	}
	return 0
}

// Narrow stores x, rounded to single precision, in dst.
func Narrow(dst []float32, x []float64) {
	dst, n := dst[:len(x)], vectorPart(len(x))
	if n > 0 {
		narrowAVX2(&dst[0], &x[0], n)
	}
	for i := n; i < len(x); i++ {
		dst[i] = float32(x[i])
	}
}

// Widen stores x in dst.
func Widen(dst []float64, x []float32) {
	dst, n := dst[:len(x)], vectorPart(len(x))
	if n > 0 {
		widenAVX2(&x[0], &dst[0], n)
	}
	for i := n; i < len(x); i++ {
		dst[i] = float64(x[i])
	}
}

// AxpySingle is [Axpy] for an x in single precision.
func AxpySingle(alpha float64, x []float32, y []float64) {
	y, n := y[:len(x)], vectorPart(len(x))
	if n > 0 {
		axpySingleAVX2(&x[0], &y[0], n, alpha)
	}
	for i := n; i < len(x); i++ {
		y[i] += alpha * float64(x[i])
	}
}

package simd

// SweepBlock is the side of the diagonal blocks of [Sweep]'s matrix.
const SweepBlock = 8

// Sweep does A −= v·wᵀ + w·vᵀ and then p = A·u, in one pass over the first n
// rows of the symmetric A. A is stored as its lower triangle and whole diagonal
// blocks. It and the vectors are padded to whole blocks, and u, v and w are zero
// from n on; p is left arbitrary there.
func Sweep(a []float64, stride, n int, v, w, u, p []float64) {
	last := (n - 1) | (SweepBlock - 1)
	_, _, _, _, _ = a[last*stride+last], v[last], w[last], u[last], p[last]
	switch level {
	case AVX512:
		for i := 0; i < n; i += 4 {
			sweepAVX512(&a[i*stride], stride, i, &v[0], &w[0], &u[0], &p[0])
		}
	case AVX2:
		for i := 0; i < n; i += 2 {
			sweepAVX2(&a[i*stride], stride, i, &v[0], &w[0], &u[0], &p[0])
		}
	case NEON:
		for i := 0; i < n; i += 4 {
			sweepNEON(&a[i*stride], stride, i, &v[0], &w[0], &u[0], &p[0])
		}
	default:
		for i := range n {
			row, vi, wi, ui := a[i*stride:][:i+1], v[i], w[i], u[i]
			var dot float64
			for j, x := range row[:i] {
				x -= vi*w[j] + wi*v[j]
				row[j] = x
				dot += x * u[j]
				p[j] += x * ui
			}
			row[i] -= 2 * vi * wi
			p[i] = dot + row[i]*ui
		}
	}
}

// Poles returns Σ weights[j]/(poles[j] − origin − offset) and its derivative in
// the offset, subtracting in that order.
func Poles(poles, weights []float64, origin, offset float64) (sum, slope float64) {
	const short = 8 // below this, a vector division is slower
	switch weights = weights[:len(poles)]; {
	case len(poles) < short:
	case level == AVX512:
		return polesAVX512(poles, weights, origin, offset)
	case level == AVX2:
		return polesAVX2(poles, weights, origin, offset)
	}
	for j, pole := range poles {
		inverse := 1 / (pole - origin - offset)
		term := weights[j] * inverse
		sum += term
		slope += term * inverse
	}
	return sum, slope
}

// Gaps sets dst[j] to poles[j] − origin − offset, subtracting in that order, and
// multiplies products[j] by dst[j]/(poles[j] − pole).
func Gaps(dst, products, poles []float64, pole, origin, offset float64) {
	switch dst, products = dst[:len(poles)], products[:len(poles)]; level {
	case AVX512:
		gapsAVX512(dst, products, poles, pole, origin, offset)
	case AVX2:
		gapsAVX2(dst, products, poles, pole, origin, offset)
	default:
		for j, other := range poles {
			dst[j] = other - origin - offset
			products[j] *= dst[j] / (other - pole)
		}
	}
}

// Package simd holds the vector code that both backends share.
//
// Each function runs AVX-512, AVX2, NEON or plain Go, as [Current] says. At one level
// the result for an element does not depend on its position in the slice.
package simd

//go:generate go run -C _asm . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -fallback ../kernels_noasm.go -pkg simd
//go:generate go run -C _asm ./neon -out ../neon_arm64.s -stubs ../neon_arm64.go -fallback ../neon_noasm.go

import "math"

// chunk bounds the elements of one call to assembly, which cannot be preempted.
const chunk = 1 << 15

// minExp is the argument below which exp is subnormal.
const minExp = -708.3964185322641

// Exp replaces each element of x with its exponential. Subnormal results become 0.
func Exp(x []float64) { ExpScaled(x, x, 1) }

// ExpScaled stores exp(scale·src[i]) in dst[i], as [Exp] computes it. The
// slices may be the same.
func ExpScaled(dst, src []float64, scale float64) {
	for ; len(src) > chunk; dst, src = dst[chunk:], src[chunk:] {
		ExpScaled(dst, src[:chunk], scale)
	}
	switch dst = dst[:len(src)]; level {
	case AVX512:
		expAVX512(dst, src, scale)
	case AVX2:
		expAVX2(dst, src, scale)
	case NEON:
		expNEON(dst, src, scale)
	default:
		for i, v := range src {
			dst[i] = exp(scale * v)
		}
	}
}

func exp(x float64) float64 {
	switch {
	case x < minExp:
		return 0
	case x > 709: // on amd64, math.Exp overflows before the result does
		return math.E * math.Exp(x-1)
	}
	return math.Exp(x)
}

// Matern32 replaces each r² in x with (1 + s)·exp(−s), where s = √(scale·r²).
func Matern32(x []float64, scale float64) {
	for ; len(x) > chunk; x = x[chunk:] {
		Matern32(x[:chunk], scale)
	}
	switch level {
	case AVX512:
		matern32AVX512(x, scale)
	case AVX2:
		matern32AVX2(x, scale)
	case NEON:
		matern32NEON(x, scale)
	default:
		for i, v := range x {
			s := math.Sqrt(min(scale*v, math.MaxFloat64))
			x[i] = (1 + s) * exp(-s)
		}
	}
}

// Cos replaces each element of x with its cosine.
func Cos(x []float64) {
	for len(x) > 0 {
		part := x[:min(len(x), chunk)]
		done := cosPrefix(part)
		// The kernel met a huge argument, at or soon after this element.
		if done < len(part) {
			if cosPrefix(x[done:done+1]) == 0 {
				x[done] = math.Cos(x[done])
			}
			done++
		}
		x = x[done:]
	}
}

func cosPrefix(x []float64) (done int) {
	switch level {
	case AVX512:
		return cosAVX512(x)
	case AVX2:
		return cosAVX2(x)
	case NEON:
		return cosNEON(x)
	}
	for i, v := range x {
		x[i] = math.Cos(v)
	}
	return len(x)
}

// CosShifted replaces x[i] with scale·cos(x[i] + phase[i]).
func CosShifted(x, phase []float64, scale float64) {
	for ; len(x) > chunk; x, phase = x[chunk:], phase[chunk:] {
		CosShifted(x[:chunk], phase, scale)
	}
	var done int
	switch phase = phase[:len(x)]; level {
	case AVX512:
		done = cosShiftedAVX512(x, phase, scale)
	case AVX2:
		done = cosShiftedAVX2(x, phase, scale)
	case NEON:
		done = cosShiftedNEON(x, phase, scale)
	}
	if x, phase = x[done:], phase[done:]; len(x) == 0 {
		return
	}
	Axpy(1, phase, x)
	Cos(x)
	for i := range x {
		x[i] *= scale
	}
}

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 {
	var sum float64
	for ; len(x) > chunk; x, y = x[chunk:], y[chunk:] {
		sum += Dot(x[:chunk], y)
	}
	switch y = y[:len(x)]; level {
	case AVX512:
		return sum + dotAVX512(x, y)
	case AVX2:
		return sum + dotAVX2(x, y)
	case NEON:
		return sum + dotNEON(x, y)
	}
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return sum + ((s0 + s1) + (s2 + s3))
}

// Sum returns Σ x[i].
func Sum(x []float64) float64 {
	var sum float64
	for ; len(x) > chunk; x = x[chunk:] {
		sum += Sum(x[:chunk])
	}
	switch level {
	case AVX512:
		return sum + sumAVX512(x)
	case AVX2:
		return sum + sumAVX2(x)
	case NEON:
		return sum + sumNEON(x)
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

// Axpy adds alpha·x[i] to y[i].
func Axpy(alpha float64, x, y []float64) {
	for ; len(x) > chunk; x, y = x[chunk:], y[chunk:] {
		Axpy(alpha, x[:chunk], y)
	}
	switch y = y[:len(x)]; level {
	case AVX512:
		axpyAVX512(alpha, x, y)
	case AVX2:
		axpyAVX2(alpha, x, y)
	case NEON:
		axpyNEON(alpha, x, y)
	default:
		for i, v := range x {
			y[i] += alpha * v
		}
	}
}

// Mul multiplies dst[i] by x[i].
func Mul(dst, x []float64) {
	for ; len(x) > chunk; dst, x = dst[chunk:], x[chunk:] {
		Mul(dst, x[:chunk])
	}
	switch dst = dst[:len(x)]; level {
	case AVX512:
		mulAVX512(dst, x)
	case AVX2:
		mulAVX2(dst, x)
	case NEON:
		mulNEON(dst, x)
	default:
		for i, v := range x {
			dst[i] *= v
		}
	}
}

// Sqrt replaces each element of x with its square root.
func Sqrt(x []float64) {
	for ; len(x) > chunk; x = x[chunk:] {
		Sqrt(x[:chunk])
	}
	switch level {
	case AVX512:
		sqrtAVX512(x)
	case AVX2:
		sqrtAVX2(x)
	case NEON:
		sqrtNEON(x)
	default:
		for i, v := range x {
			x[i] = math.Sqrt(v)
		}
	}
}

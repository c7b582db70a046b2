package simd

// Profile is the radial kernel (A + B·r + C·r²)·exp(−r), where r is the distance or, if it is
// Gaussian, the squared distance. Its methods take squared distances, a tile's worth at a time.
// Far away, where it is below the rounding of A, it may level off short of 0.
type Profile[T Float] struct {
	A, B, C  T
	Gaussian bool
}

// Apply replaces each element of x with the kernel there.
func (p Profile[T]) Apply(x []T) {
	terms := []T{p.A, p.B, p.C}
	switch double := SizeOf[T]() == 8; {
	case len(x) == 0:
	case level == AVX512 && double:
		profile64AVX512(as[float64](x), len(x), as[float64](terms), p.Gaussian)
	case level == AVX512:
		profile32AVX512(as[float32](x), len(x), as[float32](terms), p.Gaussian)
	case level == AVX2 && double:
		profile64AVX2(as[float64](x), len(x), as[float64](terms), p.Gaussian)
	case level == AVX2:
		profile32AVX2(as[float32](x), len(x), as[float32](terms), p.Gaussian)
	default:
		p.applyInPieces(x)
	}
}

// piece is how many elements the levels without a kernel of their own take through each step.
const piece = 128

func (p Profile[T]) applyInPieces(x []T) {
	var rs, decays [piece]float64
	for ; len(x) > 0; x = x[min(len(x), piece):] {
		r := rs[:min(len(x), piece)]
		for i := range r {
			r[i] = float64(x[i])
		}
		if !p.Gaussian {
			Sqrt(r)
		}
		ExpScaled(decays[:], r, -1)
		for i, r := range r {
			x[i] = T(decays[i] * (float64(p.A) + r*(float64(p.B)+r*float64(p.C))))
		}
	}
}

// Secants stores the kernel's mean slope between two squared distances: those at the shares t0 and
// t1 of the way from from[i] to to[i]. Two that are too close to tell a slope are first moved apart.
func (p Profile[T]) Secants(dst, from, to []T, t0, t1 T) {
	double, n := SizeOf[T]() == 8, len(dst)
	ratio, gap := T(1+0x1p-9), T(0x1p-20)
	if from, to = from[:n], to[:n]; double {
		ratio, gap = 1+0x1p-20, 0x1p-40
	}
	switch terms := []T{p.A, p.B, p.C, 1 - t0, t0, 1 - t1, t1, ratio, gap}; {
	case n == 0:
	case level == AVX512 && double:
		secants64AVX512(as[float64](dst), as[float64](from), as[float64](to), n, as[float64](terms), p.Gaussian)
	case level == AVX512:
		secants32AVX512(as[float32](dst), as[float32](from), as[float32](to), n, as[float32](terms), p.Gaussian)
	case level == AVX2 && double:
		secants64AVX2(as[float64](dst), as[float64](from), as[float64](to), n, as[float64](terms), p.Gaussian)
	case level == AVX2:
		secants32AVX2(as[float32](dst), as[float32](from), as[float32](to), n, as[float32](terms), p.Gaussian)
	default:
		var lows, highs [piece]T
		for lo := 0; lo < n; lo += piece {
			runs := dst[lo:min(n, lo+piece)]
			for i := range runs {
				first, last := (1-t0)*from[lo+i]+t0*to[lo+i], (1-t1)*from[lo+i]+t1*to[lo+i]
				lows[i] = min(first, last)
				highs[i] = max(first, last, ratio*lows[i]+gap)
				runs[i] = highs[i] - lows[i]
			}
			p.applyInPieces(lows[:len(runs)])
			p.applyInPieces(highs[:len(runs)])
			for i, run := range runs {
				runs[i] = (highs[i] - lows[i]) / run
			}
		}
	}
}

// Weigh stores x[i]·weights[i] in dst[i], and returns their sum.
func Weigh[T Float](dst, x, weights []T) (sum T) {
	n := len(x)
	dst, weights = dst[:n], weights[:n]
	switch double := SizeOf[T]() == 8; {
	case n == 0:
	case level == AVX512 && double:
		sum = T(weigh64AVX512(as[float64](dst), as[float64](x), as[float64](weights), n))
	case level == AVX512:
		sum = T(weigh32AVX512(as[float32](dst), as[float32](x), as[float32](weights), n))
	case level == AVX2 && double:
		sum = T(weigh64AVX2(as[float64](dst), as[float64](x), as[float64](weights), n))
	case level == AVX2:
		sum = T(weigh32AVX2(as[float32](dst), as[float32](x), as[float32](weights), n))
	default:
		for i, v := range x {
			dst[i] = v * weights[i]
			sum += dst[i]
		}
	}
	return sum
}

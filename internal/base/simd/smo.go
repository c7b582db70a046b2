package simd

import "math"

// ScanStep divides the lengths of the slices that [Advance] and [Partner] take. Those are
// the two scans in a step of sequential minimal optimisation, over a short block.
const ScanStep = 8

// lanes holds, for each lane of a vector, the largest score and its index.
type lanes struct{ largest, where [ScanStep]float64 }

// best returns the first of the largest scores in the lanes of the current level.
func (l *lanes) best() (index int, score float64) {
	best := 0
	for i := 1; i < laneCount(); i++ {
		if l.largest[i] > l.largest[best] || l.largest[i] == l.largest[best] && l.where[i] < l.where[best] {
			best = i
		}
	}
	return int(l.where[best]), l.largest[best]
}

func laneCount() int {
	if level == AVX512 {
		return 8
	}
	return 4
}

func mustScan(n int) {
	if n == 0 || n%ScanStep != 0 {
		panic("simd: bad length of a scan")
	}
}

// Advance takes size·(rising[i] − falling[i]) from residual[i]. It then returns the first i
// with the largest residual[i] + above[i], or −1 if none is above −∞, and that sum less
// the least residual[j] + below[j].
func Advance(residual, rising, falling, above, below []float64, size float64) (best int, spread float64) {
	n := len(residual)
	mustScan(n)
	rising, falling, above, below = rising[:n], falling[:n], above[:n], below[:n]
	top, bottom := math.Inf(-1), math.Inf(1)
	var l lanes
	var least [ScanStep]float64
	switch level {
	case AVX512:
		advanceAVX512(n, &residual[0], &rising[0], &falling[0], &above[0], &below[0], size, &l.largest[0], &l.where[0], &least[0])
	case AVX2:
		advanceAVX2(n, &residual[0], &rising[0], &falling[0], &above[0], &below[0], size, &l.largest[0], &l.where[0], &least[0])
	default:
		best = -1
		for i, r := range residual {
			r -= size * (rising[i] - falling[i])
			residual[i] = r
			if slope := r + above[i]; slope > top {
				best, top = i, slope
			}
			if slope := r + below[i]; slope < bottom {
				bottom = slope
			}
		}
		return best, top - bottom
	}
	for _, v := range least[:laneCount()] {
		bottom = min(bottom, v)
	}
	best, top = l.best()
	return best, top - bottom
}

// Partner returns the j with the largest slope²/curvature among positive slopes, or −1.
// The slope is top − residual[j] − below[j], and the curvature is
// own + diagonal[j] − 2·row[j], or flattest if that is more.
func Partner(residual, below, diagonal, row []float64, top, own, flattest float64) (best int) {
	n := len(residual)
	mustScan(n)
	below, diagonal, row = below[:n], diagonal[:n], row[:n]
	var l lanes
	switch level {
	case AVX512:
		partnerAVX512(n, &residual[0], &below[0], &diagonal[0], &row[0], top, own, flattest, &l.largest[0], &l.where[0])
	case AVX2:
		partnerAVX2(n, &residual[0], &below[0], &diagonal[0], &row[0], top, own, flattest, &l.largest[0], &l.where[0])
	default:
		best, bestGain := -1, 0.0
		for j, k := range row {
			slope, curvature := top-residual[j]-below[j], own+diagonal[j]-2*k
			if curvature < flattest {
				curvature = flattest
			}
			if square := slope * math.Abs(slope); square > bestGain*curvature {
				best, bestGain = j, square/curvature
			}
		}
		return best
	}
	best, _ = l.best()
	return best
}

package dataset

import "math"

// moments summarises some numbers. It holds no squares, which could underflow.
type moments struct {
	count, mean, sd float64
	reach           float64 // about the greatest distance between two of them
}

// momentsOf summarises the values that are not NaN.
func momentsOf(values []float64) (m moments) {
	// Summing offsets from one value keeps the digits of a column far from zero.
	var origin, sum, squares float64
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if m.count++; m.count == 1 {
			origin = v
		}
		sum += v - origin
		if d := math.Abs(v - origin); d > m.reach {
			m.reach = d
		}
	}
	m.mean = origin + sum/m.count
	for _, v := range values {
		if d := (v - m.mean) / m.reach; m.reach > 0 && !math.IsNaN(d) {
			squares += float64(d * d) // unfused, for the same bits on every platform
		}
	}
	m.sd = m.reach * math.Sqrt(squares/m.count)
	return m
}

// join takes in other numbers. With shares p and q, the variance of them all is
// p·σ₁² + q·σ₂² + p·q·(μ₂ − μ₁)².
func (m *moments) join(o moments) {
	if m.count == 0 {
		*m = o
	} else if o.count > 0 {
		count, gap := m.count+o.count, o.mean-m.mean
		p, q := math.Sqrt(m.count/count), math.Sqrt(o.count/count)
		sd := math.Hypot(math.Hypot(p*m.sd, q*o.sd), p*q*gap)
		*m = moments{count, m.mean + gap*o.count/count, sd, max(m.reach, o.reach, math.Abs(gap))}
	}
}

package cell

import (
	"math"
	"strconv"
)

// AsWritten widens a single-precision number to its shortest decimal, so that its 0.1 is
// the 0.1 of a CSV file.
func AsWritten(single float32) float64 {
	v := float64(single)
	size := math.Abs(v)
	if size <= 1<<24 && v == math.Trunc(v) {
		return v
	}
	// A whole number over an exact power of ten is rounded as its decimal is. Any decimal of six digits
	// survives single precision, so the search starts below there. At a power of two the gaps are uneven.
	if fraction, exponent := math.Frexp(size); size > 1e-9 && size < 1<<24 && fraction != 0.5 {
		for places := max(0, 5-int(math.Ceil(float64(exponent)*math.Ln2/math.Ln10))); places <= 12; places++ {
			power := math.Pow10(places) // up to 10¹², its product with 24 bits is exact
			if rounded := math.RoundToEven(v*power) / power; float32(rounded) == single {
				return rounded
			}
		}
	}
	var digits [32]byte
	v, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], v, 'e', -1, 32)), 64)
	return v
}

package cell

import "math"

// Float16 widens a half-precision number: its fields, moved to their places in a
// float32, need only the difference between the two biases, 2¹¹².
func Float16(bits uint16) float64 {
	wide := uint32(bits>>15)<<31 | uint32(bits&0x7fff)<<13
	if bits>>10&31 == 31 { // an infinity or NaN
		wide |= 0xff << 23
	}
	return float64(math.Float32frombits(wide)) * 0x1p112
}

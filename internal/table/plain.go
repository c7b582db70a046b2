package table

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

// parsePlain reads a cell that [scanPlain] takes whole.
func parsePlain(c []byte, mark byte) (float64, bool) {
	v, n := scanPlain(c, mark)
	return v, n > 0 && n == len(c)
}

// scanPlain reads digits with an optional minus, decimal mark and exponent from
// the start of s, correctly rounded, and returns their length. A mark of zero
// admits no fraction. It is several times as fast as strconv.ParseFloat.
func scanPlain(s []byte, mark byte) (v float64, n int) {
	negative := len(s) > 0 && s[0] == '-'
	if negative {
		n++
	}
	start := n
	var mantissa uint64
	for ; n < len(s) && s[n]-'0' <= 9; n++ {
		mantissa = 10*mantissa + uint64(s[n]-'0')
	}
	digits, decimals := n-start, 0
	if n < len(s) && s[n] == mark && mark != 0 {
		start = n + 1
		for n++; n < len(s) && s[n]-'0' <= 9; n++ {
			mantissa = 10*mantissa + uint64(s[n]-'0')
		}
		decimals = n - start
		digits += decimals
	}
	if digits == 0 {
		return 0, 0
	}
	if n < len(s) && s[n]|0x20 == 'e' {
		exponent, size := scanExponent(s[n:])
		decimals, n = decimals-exponent, n+size
	}
	switch {
	case digits > 19 || decimals < 0 || decimals >= len(powersOfFive):
		return parseSlowly(s[:n]), n
	case decimals == 0:
		v = float64(mantissa)
	case mantissa < 1<<53 && decimals <= 22:
		v = float64(int64(mantissa)) / math.Pow10(decimals) // both are exact
	default:
		v = divide(mantissa, decimals)
	}
	if negative {
		v = -v
	}
	return v, n
}

// scanShort reads the digits that begin four bytes of text, the first in the lowest
// place. It has no branch, since a pixel's length cannot be predicted.
func scanShort(text uint32) (v float64, n int) {
	text ^= 0x30303030
	n = bits.TrailingZeros32((text+0x76767676|text)&0x80808080) / 8 // to the first byte above 9
	digits := uint32(uint64(text) << (uint(32-8*n) & 63))
	pairs := (10*digits + digits>>8) & 0x00ff00ff
	return float64(uint16(100*pairs + pairs>>16)), n
}

// scanExponent reads "e-05" and the like, of up to four digits.
func scanExponent(s []byte) (exponent, n int) {
	start := 1
	if len(s) > 1 && (s[1] == '-' || s[1] == '+') {
		start++
	}
	for n = start; n < min(len(s), start+4) && s[n]-'0' <= 9; n++ {
		exponent = 10*exponent + int(s[n]-'0')
	}
	if n == start {
		return 0, 0
	} else if s[1] == '-' {
		exponent = -exponent
	}
	return exponent, n
}

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for k := 1; k < len(powers); k++ {
		powers[k] = 5 * powers[k-1]
	}
	return powers
}()

// divide returns m/10ᵏ = m/5ᵏ·2⁻ᵏ. It finds 62 bits or more of the quotient, and
// sets the last if anything remains, so that converting it rounds correctly.
func divide(m uint64, k int) float64 {
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(powersOfFive[k])
	m <<= mShift
	quotient, remainder := bits.Div64(m>>2, m<<62, powersOfFive[k]<<dShift)
	if remainder != 0 {
		quotient |= 1
	}
	scale := math.Float64frombits(uint64(1023+dShift-mShift-62-k) << 52)
	return float64(int64(quotient)) * scale
}

func parseSlowly(s []byte) float64 {
	var room [32]byte
	if i := bytes.IndexByte(s, ','); i >= 0 {
		s = append(room[:0], s...)
		s[i] = '.'
	}
	v, _ := strconv.ParseFloat(string(s), 64) // out of range gives an infinity
	return v
}

package table

import (
	"bytes"
	"encoding/binary"
	"errors"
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
// admits no fraction. Short numbers, which need one exact division, are read here
// at several times the speed of strconv.ParseFloat.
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
	exponent := n < len(s) && s[n]|0x20 == 'e'
	if exponent {
		n = len(s) - len(bytes.TrimLeft(s[n+1:], "+-0123456789"))
	}
	if exponent || digits > 19 || mantissa >= 1<<53 {
		return parseLong(s[:n], mark)
	}
	if v = float64(int64(mantissa)); decimals > 0 {
		v /= math.Pow10(decimals)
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

func parseLong(s []byte, mark byte) (v float64, n int) {
	if mark == ',' {
		s = bytes.Replace(s, []byte{','}, []byte{'.'}, 1)
	}
	v, err := strconv.ParseFloat(string(s), 64) // out of range gives an infinity
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, 0
	}
	return v, len(s)
}

// isPadded reports whether s starts with a zero and another digit, as a code may.
// It tests both at once, since a branch on the zero alone could not be predicted.
func isPadded(s []byte) bool { return len(s) > 1 && binary.BigEndian.Uint16(s)-('0'<<8|'0') <= 9 }

package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"
)

// everyByte times a byte repeats it through a word.
const everyByte = 0x0101010101010101

// parsePlain reads digits with an optional minus, decimal mark and exponent, correctly rounded. A
// mark of zero admits no fraction. Numbers that need only one exact division are read here, at
// several times the speed of strconv.ParseFloat.
func parsePlain(s []byte, mark byte) (v float64, ok bool) {
	sign := 0
	if len(s) == 0 {
		return 0, false
	} else if s[0] == '-' {
		sign = 1
	}
	mantissa, n := scanDigits(s, sign, 0)
	digits, decimals := n-sign, 0
	if n == len(s) && uint(digits-1) < 15 {
		return withSign(float64(int64(mantissa)), sign), true
	} else if n < len(s) && s[n] == mark && mark != 0 {
		start := n + 1
		mantissa, n = scanDigits(s, start, mantissa)
		decimals = n - start
		digits += decimals
	}
	if digits == 0 || n < len(s) && s[n]|0x20 != 'e' {
		return 0, false
	}
	if n < len(s) {
		exponent, err := strconv.ParseInt(string(s[n+1:]), 10, 16)
		if err != nil {
			return parseLong(s, mark)
		}
		decimals -= int(exponent)
	}
	switch {
	case digits > 19 && len(bytes.TrimLeft(s[sign:n], "0.,")) > 19, uint(decimals) >= uint(len(powersOf5)):
		return parseLong(s, mark)
	case mantissa < 1<<53 && decimals <= 22:
		v = float64(int64(mantissa)) / math.Pow10(decimals)
	default:
		v = divide(mantissa, decimals)
	}
	return withSign(v, sign), true
}

func withSign(v float64, sign int) float64 {
	return math.Float64frombits(math.Float64bits(v) | uint64(sign)<<63)
}

var (
	powersOf5 = func() (powers [28]uint64) {
		powers[0] = 1
		for k := range powers[1:] {
			powers[k+1] = 5 * powers[k]
		}
		return powers
	}()
	powersOf10 = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
)

// scanDigits appends the digits from s[i] on to a number, and returns where they end. It takes
// eight at a time, with no branch on how many there are, since that cannot be predicted.
func scanDigits(s []byte, i int, number uint64) (_ uint64, end int) {
	for {
		rest := s[i:]
		if cap(rest) < 8 {
			rest = append(make([]byte, 0, 8), rest...)
		}
		word := binary.LittleEndian.Uint64(rest[:8]) ^ '0'*everyByte
		n := min(len(rest), bits.TrailingZeros64(nonDigits(word))/8)
		number = powersOf10[n]*number + uint64(eightDigits(word<<uint(64-8*n)))
		if i += n; n < 8 {
			return number, i
		}
	}
}

// nonDigits marks the first byte of a word that is above 9, and perhaps later ones.
func nonDigits(word uint64) uint64 { return (word + 0x76*everyByte | word) & (0x80 * everyByte) }

// eightDigits returns the number that has a word's bytes for its digits, the first in the lowest place.
func eightDigits(word uint64) uint32 {
	word = (10*word + word>>8) & 0x00ff00ff00ff00ff
	word = (100*word + word>>16) & 0x0000ffff0000ffff
	return uint32(10000*word + word>>32)
}

// divide returns mantissa / 10^decimals. It finds over 60 bits of the quotient by 5^decimals, and
// sets the last if any later one is set, which is all that rounding needs to know of them.
func divide(mantissa uint64, decimals int) float64 {
	divisor := powersOf5[decimals]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, rest := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
	return float64(int64(quotient|min(rest, 1))) * math.Float64frombits(uint64(1023+down-up-62-decimals)<<52)
}

func parseLong(s []byte, mark byte) (v float64, ok bool) {
	if mark == ',' {
		s = bytes.Replace(s, []byte{','}, []byte{'.'}, 1)
	}
	v, err := strconv.ParseFloat(string(s), 64) // out of range gives an infinity
	return v, !errors.Is(err, strconv.ErrSyntax)
}

// isPadded reports whether s starts with a zero and another digit, as a code may.
// It tests both at once, since a branch on the zero alone could not be predicted.
func isPadded(s []byte) bool { return len(s) > 1 && binary.BigEndian.Uint16(s)-('0'<<8|'0') <= 9 }

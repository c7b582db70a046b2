package table

import (
	"math"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// reading says under which decimal marks a cell is a number.
type reading int

const (
	notNumber reading = iota
	eitherMark
	pointOnly
	commaOnly
	ambiguous // such as 1,234, whose value depends on the mark
)

func readingOf(s string) reading {
	if _, ok := parsePlain([]byte(s), '.'); ok {
		switch point := strings.IndexByte(s, '.'); {
		case point < 0:
			return eitherMark
		case len(s)-point != 4:
			return pointOnly
		}
	}
	byPoint, _, point := cell.Spelled(s, '.')
	byComma, _, comma := cell.Spelled(s, ',')
	switch {
	case point && comma && byPoint == byComma:
		return eitherMark
	case point && comma:
		return ambiguous
	case point:
		return pointOnly
	case comma:
		return commaOnly
	}
	return notNumber
}

func isNumber(s string) bool { return readingOf(s) != notNumber }

// roughValue returns the value of s under either mark, or NaN.
func roughValue(s string) float64 {
	for _, mark := range []byte{'.', ','} {
		if v, _, ok := cell.Spelled(s, mark); ok {
			return v
		}
	}
	return math.NaN()
}

// isFraction reports whether s is a number with a decimal mark or a separator.
func isFraction(s string) bool { return readingOf(s) > eitherMark }

package table

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

func isNumber(s string) bool { return cell.MarksOf(s) != cell.NotNumber }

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
func isFraction(s string) bool { return cell.MarksOf(s) > cell.EitherMark }

package multiscale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Order is what the order of the rows does to a variable. The zero value is that of
// independent rows.
//
// Sorting independent rows by one column, the key, also makes neighbours alike, in every
// column that depends on the key. Such a column is told from a series by what is left of
// it once the key's effect is taken out.
type Order struct {
	Persistence float64
	// Sorted tells that a key accounts for the persistence, but for Left.
	Sorted bool
	Left   float64
	// Timed tells that this key is a clock, and not the variable itself. Two such variables
	// may be series that merely wander alike.
	Timed bool
	// Cyclic tells that the variable all but repeats itself, as the hours of a day do.
	// Whatever two such variables share, they share in every stretch of rows.
	Cyclic bool
}

// Real tables have some persistence within their classes, from the order in which they
// were gathered. So much is overlooked beside the effect of a key, in a variable's mean and
// in its product with another.
const mildAlone, mild = 0.35, 0.5

// Independent reports whether the rows are independent or merely sorted, for a test of
// their distribution.
func (o Order) Independent() bool {
	return o.Persistence == 0 || o.Sorted && !o.Timed && o.Left < mildAlone
}

// With returns the persistence of the product of two variables, if they are independent.
func (o Order) With(other Order) float64 {
	switch {
	case o.Cyclic && other.Cyclic:
		return 0
	case !o.Sorted || !other.Sorted || o.Timed && other.Timed:
		return o.Persistence * other.Persistence
	case max(o.Left, other.Left) < mild:
		return 0
	}
	return o.Left * other.Left
}

// Keys returns a few of the columns of x that only rise or only fall.
func Keys(x blas64.General) (keys [][]float64) {
	const most = 4
	for c := 0; c < x.Cols && len(keys) < most; c++ {
		rises, falls := false, false
		for i := 1; i < x.Rows && (!rises || !falls); i++ {
			step := x.Data[i*x.Stride+c] - x.Data[(i-1)*x.Stride+c]
			rises, falls = rises || step > 0, falls || step < 0
		}
		if rises != falls {
			keys = append(keys, mat.Col(nil, c, dense.Mat(x)))
		}
	}
	return keys
}

// OrderOf returns the order of the variable whose columns are those of x. A column counts
// if its disorder has a p-value of at most the suspicion, and so always under 1.
func OrderOf(x blas64.General, keys [][]float64, suspicion float64) Order {
	const mostColumns = 100
	o, columns := Order{Sorted: true, Cyclic: true}, min(x.Cols, mostColumns)
	for c := range columns {
		column := Ranked(mat.Col(nil, c*x.Cols/columns, dense.Mat(x)), 2)
		if suspicion < 1 && column.disorder(0, x.Rows) > suspicion/float64(columns) {
			continue
		}
		own := column.order(keys)
		o.Persistence, o.Left = max(o.Persistence, own.Persistence), max(o.Left, own.Left)
		o.Sorted, o.Timed, o.Cyclic = o.Sorted && own.Sorted, o.Timed || own.Timed, o.Cyclic && column.repeats()
	}
	return o
}

// order is that of a column whose rows are known not to be independent.
func (l *Levels) order(keys [][]float64) Order {
	o, all := Order{}, l.series()
	for _, series := range all {
		o.Persistence = max(o.Persistence, Persistence(series))
	}
	codes := slices.Compact(slices.Clone(l.Codes))
	if o.Sorted = slices.IsSorted(codes); !o.Sorted {
		slices.Reverse(codes)
		o.Sorted = slices.IsSorted(codes)
	}
	for _, key := range keys {
		// The key must account for one of the series, and leave no more than that in the other.
		var left, doubtful float64
		var sorted bool
		for _, series := range all {
			if persistence, ok := leftBy(key, series); ok {
				sorted, left = true, max(left, persistence)
			} else if disorder(series) < Suspicion(false) {
				doubtful = max(doubtful, Persistence(series))
			}
		}
		left, timed := max(left, doubtful), isClock(key)
		if sorted && doubtful < mildAlone && (!o.Sorted || o.Timed && !timed || o.Timed == timed && left < o.Left) {
			o.Sorted, o.Left, o.Timed = true, left, timed
		}
	}
	return o
}

// isClock reports whether most steps of a key are of one size.
func isClock(key []float64) bool {
	steps := floats.SubTo(make([]float64, len(key)-1), key[1:], key[:len(key)-1])
	slices.Sort(steps)
	median := steps[len(steps)/2]
	return 2*floats.Count(func(step float64) bool { return math.Abs(step-median) < 1e-6*math.Abs(median) }, steps) > len(steps)
}

// repeats reports whether the column's trend is nearly the same again many rows later.
func (l *Levels) repeats() bool {
	const alike, longestPeriod = 0.85, 400
	n := len(l.Codes)
	if len(l.Table) == 0 || n < 2*fewestSeriesRows {
		return false
	}
	trend := l.series()[0] // of variance 1
	for lag := n / 4; lag <= min(n/2, n/4+longestPeriod); lag++ {
		if lagged(trend, lag) > alike*float64(n-lag) {
			return true
		}
	}
	return false
}

// leftBy returns the persistence that a centred series keeps beside the effect of a key,
// and whether the key has a clear effect that is no mere wandering of the series.
func leftBy(key, series []float64) (persistence float64, ok bool) {
	n := len(series)
	// A trend is told from a wandering series by a stiff curve, but a wavy effect needs a supple one.
	for _, count := range []int{min(max(n/12, 1), 24), min(max(n/20, 1), 3)} {
		rest := slices.Clone(series)
		freedom := float64(removeEffect(key, rest, count))
		share := simd.Dot(rest, rest) / simd.Dot(series, series)
		if share < 0.003 {
			return 0, true
		}
		phi := Persistence(rest)
		if lagged(rest, 1)/simd.Dot(rest, rest) < (2*math.Sqrt(float64(n))-freedom)/float64(n) {
			phi = 0
		}
		// What a curve leaves of a random walk has n(1−φ) of about 5 for each degree of freedom.
		stationary := phi == 0 || float64(n)*(1-phi) > 25+8*freedom
		ratio := (1 - share) / freedom / (share * Inflation(phi) / (float64(n) - freedom))
		if stationary && ratio > 1+6/math.Sqrt(freedom) && (phi == 0 || count <= 3) {
			return persistenceAt(1 + share*(Inflation(phi)-1)), true
		}
	}
	return 0, false
}

// removeEffect subtracts from a series its mean at each of a key's few values, or else its
// slowest so many waves. It returns the degrees of freedom taken.
func removeEffect(key, series []float64, count int) int {
	n, starts := len(series), []int{0}
	for i := 1; i < n; i++ {
		if key[i] != key[i-1] {
			starts = append(starts, i)
		}
	}
	if runs := len(starts); runs > 1 && runs <= max(n/20, min(n/4, 4)) {
		for i, hi := range append(starts[1:], n) {
			centre(series[starts[i]:hi])
		}
		return runs - 1
	}
	wave := make([]float64, n)
	for k := 1; k <= count; k++ {
		step := math.Pi * float64(k) / float64(n)
		simd.Cos(floats.Span(wave, step/2, step*(float64(n)-0.5)))
		simd.Axpy(-2*simd.Dot(wave, series)/float64(n), wave, series)
	}
	return count
}

// CheckOrder refuses the options Serial and Independent together.
func CheckOrder(serial, independent bool) error {
	if serial && independent {
		return check.Optionf("%s and %s contradict each other; set one, or neither",
			check.Option("Serial"), check.Option("Independent"))
	}
	return nil
}

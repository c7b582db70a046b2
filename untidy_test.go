package kernelnet_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// rising is a daily series whose noise is 1. Every so many rows have an odd cell for their date.
func rising(odd string, every int) world {
	return world{[]string{"day", "x", "y"}, func(day int, rng *rand.Rand) []any {
		x, date := rng.NormFloat64(), dayNumber(day)
		if every > 0 && day%every == 7%every {
			date = odd
		}
		return []any{date, x, 100 + 0.2*float64(day) + 3*x + rng.NormFloat64()}
	}}
}

func TestStrayDatesDoNotSwayAForecast(t *testing.T) {
	for _, c := range []struct {
		date  string
		every int
	}{{"9999-12-31", 300}, {"9999-12-31", 4}, {"1900-01-01", 15}, {"1970-01-01", 100}, {"2021-03-01", 300}, {"", 10}} {
		_, m := quickFit(t, rising(c.date, c.every).rows(t, 0, 300), kernelnet.Options{})
		if width := holds(t, fmt.Sprint(c), m, rising("", 0).rows(t, 300, 400), 1.3); width > 2*3.3 {
			t.Errorf("%v: the intervals are %.1f wide, where 3.3 are due", c, width)
		}
		if c.every > 15 {
			continue
		}
		// A common placeholder says nothing of the level, whose deviation is 17.3.
		if s, err := m.Evaluate(t.Context(), rising(c.date, 1).rows(t, 0, 300), ""); err != nil || s.RMSE > 20 {
			t.Errorf("%v: rows with that date get %+v, %v", c, s, err)
		}
	}
}

func TestIntervalsHoldWhereACommonBlankIs(t *testing.T) {
	_, m := quickFit(t, rising("", 10).rows(t, 0, 600), kernelnet.Options{})
	holds(t, "no date", m, rising("", 1).rows(t, 0, 600), 38) // the trend alone has a deviation of 34.6
}

// fewShops have effects of their own, and are few enough to have a column each.
func fewShops(withInput bool) world {
	w := world{[]string{"shop_id", "y"}, func(i int, rng *rand.Rand) []any {
		shop, x := i/10_000*100+i%25, rng.NormFloat64()
		row := []any{shop, 5*seed.Stream(3, shop).NormFloat64() + rng.NormFloat64()}
		if withInput {
			return append([]any{x}, row...)
		}
		return row
	}}
	if withInput {
		w.names = append([]string{"idle"}, w.names...)
	}
	return w
}

func TestNothingButTheGroupTells(t *testing.T) {
	for _, withInput := range []bool{false, true} {
		w := fewShops(withInput)
		_, m := quickFit(t, w.rows(t, 0, 500), kernelnet.Options{})
		holds(t, "known shops", m, w.rows(t, 500, 1000), 1.2)
		holds(t, "new shops", m, w.rows(t, 10_000, 10_500), 7)
	}
}

func TestTheSummaryHasANetworkForEachKindOfRow(t *testing.T) {
	w := world{[]string{"week", "shop_id", "y"}, func(i int, rng *rand.Rand) []any {
		own := seed.Stream(3, i%25)
		return []any{dayNumber(i / 25 * 7), i % 25, 100 + 5*own.NormFloat64() + float64(i/25)*(1+own.Float64()) + rng.NormFloat64()}
	}}
	_, m := quickFit(t, w.rows(t, 0, 500), kernelnet.Options{})
	s := m.Summary()
	if len(s.Layers) != 1 || s.Layers[0].Forms < 2 || len(s.Easier) != 2 || s.Easier[0].Rows != "later" || s.Easier[1].Rows != "familiar" {
		t.Errorf("the layers are %+v, and the easier networks %+v", s.Layers, s.Easier)
	}
	if slices.Contains(slices.Concat(s.Terms...), "shop_id") {
		t.Errorf("the network for new groups reads the group: %v", s.Terms)
	}
}

func TestAMonthlyFigureIsNoGroup(t *testing.T) {
	w := world{[]string{"trend", "ads", "price"}, func(i int, rng *rand.Rand) []any {
		month := i / 20
		return []any{month, 50 + month*37%101*3, 100 - 3*float64(month) + rng.NormFloat64()}
	}}
	if m, _ := quickFit(t, w.rows(t, 0, 700), kernelnet.Options{}); m.Summary().Group == "ads" {
		t.Error("a number that the month fixes is taken for the group")
	}
}

func TestTwoDatesPromiseLittleOfAThird(t *testing.T) {
	w := world{[]string{"day", "y"}, func(i int, rng *rand.Rand) []any {
		return []any{dayNumber(i / 50 * 100), 100 + float64(i/50*20) + rng.NormFloat64()}
	}}
	_, m := quickFit(t, w.rows(t, 0, 100), kernelnet.Options{Time: "day"})
	holds(t, "a third date", m, w.rows(t, 100, 150), 22)
}

func TestEveryMethodReadsADate(t *testing.T) {
	w := world{[]string{"day", "x", "y"}, func(day int, rng *rand.Rand) []any {
		x := rng.NormFloat64()
		return []any{dayNumber(day), x, 100 + 30*float64(day%7/5) + 3*x + rng.NormFloat64()}
	}}
	for _, o := range []kernelnet.Options{{Method: kernelnet.SVM}, {Method: kernelnet.Ridge}, {Method: kernelnet.GP, Kernel: "gaussian"}} {
		m := must(kernelnet.Fit(t.Context(), w.rows(t, 0, 200), &o))
		if s := must(m.Evaluate(t.Context(), w.rows(t, 200, 400), "")); s.RMSE > 3 {
			t.Errorf("%s misses later days by %.2f, where the noise is 1 and the weekend adds 30", o.Method, s.RMSE)
		}
	}
}

func TestADateThatKeepsStepTakesNoneOfTheTrend(t *testing.T) {
	w := world{[]string{"ordered", "shipped", "y"}, func(day int, rng *rand.Rand) []any {
		return []any{dayNumber(day), dayNumber(day + rng.IntN(9)), 100 + 0.2*float64(day) + rng.NormFloat64()}
	}}
	_, m := quickFit(t, w.rows(t, 0, 300), kernelnet.Options{})
	holds(t, "later orders", m, w.rows(t, 300, 400), 1.3)
}

// sized has a noise of 1. The function may spoil a row.
func sized(spoil func(i int, row []any)) world {
	return world{[]string{"size", "y"}, func(i int, rng *rand.Rand) []any {
		size := rng.NormFloat64()
		row := []any{size, 50 + 10*size + rng.NormFloat64()}
		spoil(i, row)
		return row
	}}
}

func TestIntervalsHoldWhereAPlaceholderIs(t *testing.T) {
	w := sized(func(i int, row []any) {
		if i%20 == 0 || i >= 1000 {
			row[0] = -9999
		}
	})
	_, m := quickFit(t, w.rows(t, 0, 1000), kernelnet.Options{})
	holds(t, "no size", m, w.rows(t, 1000, 1400), 11)
}

func TestAWildLabelStopsUnlessItEndsALongTail(t *testing.T) {
	slip := sized(func(i int, row []any) {
		if i == 9 {
			row[1] = 5123
		}
	}).rows(t, 0, 200)
	if _, err := kernelnet.Fit(t.Context(), slip, nil); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "5123") {
		t.Errorf("got %v", err)
	}
	quickFit(t, slip.WithReading(dataset.Reading{NotMissing: []string{"5123"}}), kernelnet.Options{})
	claims := sized(func(i int, row []any) { row[1] = 1000 / (float64(i) + 0.05) })
	quickFit(t, claims.rows(t, 0, 200), kernelnet.Options{})
}

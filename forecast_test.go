package kernelnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// world makes the cells of row i, with the label last.
type world struct {
	names []string
	row   func(i int, rng *rand.Rand) []any
}

func (w world) rows(t *testing.T, from, to int) *dataset.Table {
	t.Helper()
	rng := seed.Stream(7, from)
	var records [][]string
	for i := from; i < to; i++ {
		var record []string
		for _, v := range w.row(i, rng) {
			if number, ok := v.(float64); ok {
				v = strconv.FormatFloat(number, 'f', 3, 64)
			}
			record = append(record, fmt.Sprint(v))
		}
		records = append(records, record)
	}
	table, err := dataset.FromRecords(w.names, records)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func dayNumber(day int) string {
	return time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// quickFit returns the model as it is after saving and loading, too.
func quickFit(t *testing.T, train *dataset.Table, o kernelnet.Options) (fitted, loaded *kernelnet.Model) {
	t.Helper()
	o.Effort, o.Task = 1, dataset.Regress
	fitted, err := kernelnet.Fit(t.Context(), train, &o)
	if err != nil {
		t.Fatal(err)
	}
	data, err := fitted.MarshalBinary()
	if loaded = new(kernelnet.Model); err == nil {
		err = loaded.UnmarshalBinary(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fitted, loaded
}

// holds checks the error and the coverage of 90% intervals, and returns their mean width.
func holds(t *testing.T, what string, m *kernelnet.Model, test *dataset.Table, mostError float64) float64 {
	t.Helper()
	s, err := m.EvaluateWith(t.Context(), test, &kernelnet.EvalOptions{Interval: 0.9})
	if err != nil {
		t.Fatal(err)
	}
	if s.RMSE > mostError || s.Coverage < 0.8 {
		t.Errorf("%s: the RMSE is %.2f, where %v is enough, and the intervals cover %.2f", what, s.RMSE, mostError, s.Coverage)
	}
	return s.Width
}

func TestATrendAndItsSeasonsGoOn(t *testing.T) {
	w := world{[]string{"day", "price", "sales"}, func(day int, rng *rand.Rand) []any {
		price, weekend := rng.Float64(), float64(day%7/5)
		return []any{dayNumber(day), price, 100 + 0.2*float64(day) + 20*math.Sin(float64(day)/365.25*2*math.Pi) +
			15*weekend - 30*price + 3*rng.NormFloat64()}
	}}
	_, m := quickFit(t, w.rows(t, 0, 1000), kernelnet.Options{})
	near, far := holds(t, "next month", m, w.rows(t, 1000, 1060), 4), holds(t, "next year", m, w.rows(t, 1300, 1400), 5)
	if near > 25 || far <= near {
		t.Errorf("the intervals are %.1f wide next month and %.1f next year, for a noise of 3", near, far)
	}

	_, deep := quickFit(t, w.rows(t, 0, 1000), kernelnet.Options{Depth: 3})
	holds(t, "next year, in three layers", deep, w.rows(t, 1300, 1400), 5)

	forecast := func(rows int) []float64 {
		_, m := quickFit(t, w.rows(t, 0, rows), kernelnet.Options{})
		p, err := m.Predict(t.Context(), w.rows(t, 1100, 1200), nil)
		if err != nil {
			t.Fatal(err)
		}
		return p.Values
	}
	if moved := floats.Distance(forecast(1000), forecast(1001), 2) / 10; moved > 1 {
		t.Errorf("one more row moves the forecast by %.2f", moved)
	}
}

func TestAPlainTimeHasSeasonsToo(t *testing.T) {
	w := world{[]string{"month", "sales"}, func(month int, rng *rand.Rand) []any {
		return []any{month, 50 + float64(month) + 20*math.Cos(float64(month)*math.Pi/6) + rng.NormFloat64()}
	}}
	_, m := quickFit(t, w.rows(t, 0, 96), kernelnet.Options{Time: "month"})
	holds(t, "two more years", m, w.rows(t, 96, 120), 2)
}

func TestADaysShockHelpsThatDayAlone(t *testing.T) {
	const perDay = 10
	shock := func(day int) float64 { return 5 * seed.Stream(1, day).NormFloat64() }
	w := world{[]string{"day", "x", "y"}, func(i int, rng *rand.Rand) []any {
		day, x := i%10_000/perDay, rng.Float64()
		return []any{dayNumber(day), x, 10*x + shock(day) + rng.NormFloat64()}
	}}
	_, m := quickFit(t, w.rows(t, 0, 2400), kernelnet.Options{})
	inside := holds(t, "the same days", m, w.rows(t, 10_000, 12_400), 1.25)
	best := 1.0 // variance, of a forecast that knows all but the shocks
	for day := 240; day < 400; day++ {
		best += shock(day) * shock(day) / 160
	}
	if later := holds(t, "later days", m, w.rows(t, 2400, 4000), 1.06*math.Sqrt(best)); later < 3*inside {
		t.Errorf("the intervals are %.1f wide on known days and %.1f on later ones", inside, later)
	}
}

// patients have effects of their own, and an age that tells them apart and does not matter.
func patients(dated bool) world {
	w := world{[]string{"patient", "age", "dose", "y"}, func(i int, rng *rand.Rand) []any {
		patient, dose := i/10_000*1000+i%300, rng.Float64()
		own := seed.Stream(2, patient)
		row := []any{fmt.Sprint("p", patient), 20 + 60*own.Float64(), dose, 12*dose + 4*own.NormFloat64() + rng.NormFloat64()}
		if month := i % 10_000 / 300; dated {
			row[3] = row[3].(float64) + float64(month)*(0.5+0.1*own.NormFloat64())
			row = append([]any{dayNumber(30 * month)}, row...)
		}
		return row
	}}
	if dated {
		w.names = append([]string{"visit"}, w.names...)
	}
	return w
}

func TestKnownAndNewGroups(t *testing.T) {
	w := patients(false)
	fitted, m := quickFit(t, w.rows(t, 0, 2400), kernelnet.Options{})
	known := holds(t, "known patients", m, w.rows(t, 2400, 3600), 1.15)
	if unseen := holds(t, "new patients", m, w.rows(t, 10_000, 11_200), 4.6); known > 4.2 || unseen < 11 || unseen > 19 {
		t.Errorf("the intervals are %.1f wide for known patients and %.1f for new ones; 3.3 and 13.6 are due", known, unseen)
	}
	if v := fitted.HeldOut(); v.Pooled.RMSE < 3 || v.Known == nil || v.Known.Pooled.RMSE > 1.2 {
		t.Errorf("the held-out scores are %+v", fitted.Summary().HeldOut)
	}
}

func TestGroupsInTime(t *testing.T) {
	w := patients(true)
	fitted, m := quickFit(t, w.rows(t, 0, 2400), kernelnet.Options{})
	holds(t, "known patients, later", m, w.rows(t, 2400, 3000), 1.4)
	holds(t, "new patients, later", m, w.rows(t, 12_400, 13_000), 5.3) // their own effects make 4.7 of that
	if v := fitted.HeldOut(); v.Split != kernelnet.Time || v.Known == nil || v.Known.Split != kernelnet.Time ||
		v.Pooled.RMSE < 2*v.Known.Pooled.RMSE {
		t.Errorf("the held-out scores are %+v", fitted.Summary().HeldOut)
	}
}

func TestIntervalsWidenForWhatIsUnknown(t *testing.T) {
	homes := func(area func(rng *rand.Rand) float64, hide func(row []any)) world {
		return world{[]string{"area", "zone", "price"}, func(i int, rng *rand.Rand) []any {
			size := area(rng)
			row := []any{size, string(rune('a' + i%4)), 10*size + 100*float64(i%4) + 2*rng.NormFloat64()}
			hide(row)
			return row
		}}
	}
	usual, show := func(rng *rand.Rand) float64 { return 100 * rng.Float64() }, func([]any) {}
	_, m := quickFit(t, homes(usual, show).rows(t, 0, 400), kernelnet.Options{})
	if width := holds(t, "usual rows", m, homes(usual, show).rows(t, 400, 800), 2.5); width > 12 {
		t.Errorf("the intervals of usual rows are %.1f wide", width)
	}
	holds(t, "no area", m, homes(usual, func(row []any) { row[0] = "" }).rows(t, 0, 400), 310)
	holds(t, "a new zone", m, homes(usual, func(row []any) { row[1] = "e" }).rows(t, 0, 400), 120)
	holds(t, "larger homes", m, homes(func(rng *rand.Rand) float64 { return 100 + 200*rng.Float64() }, show).rows(t, 0, 400), 1100)
}

// A saved forecast must keep its answers, and their intervals, for every kind of row.
func TestGoldenForecast(t *testing.T) {
	path := goldenPath("knet-forecast.knet")
	test := records{patients(true).names[:4], [][]string{
		{dayNumber(60), "p3", "40", "0.5"}, {dayNumber(500), "p3", "40", "0.5"}, {dayNumber(500), "new", "40", ""}, {dayNumber(-90), "p7", "95", "0.1"},
	}}
	if *update {
		m, _ := quickFit(t, patients(true).rows(t, 0, 1200), kernelnet.Options{})
		saveGolden(t, "knet-forecast", m, test)
	}
	m := must(kernelnet.Load(path))
	p := must(m.Predict(t.Context(), must(dataset.FromRecords(test.names, test.rows)), &kernelnet.PredictOptions{Interval: 0.9}))
	widths := floats.SubTo(make([]float64, len(p.Upper)), p.Upper, p.Lower)
	if want := []float64{3.955283, 7.737572, 29.64555, 6.378815}; !floats.EqualApprox(widths, want, 1e-5) {
		t.Errorf("the intervals are %.7g wide, want %v", widths, want)
	}
}

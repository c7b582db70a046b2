package tablestat

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// cells draws the cell of a row, whose number goes on from one sample to the next.
type cells func(r *rand.Rand, row int) string

// beside returns a table of a normal column, amount, and of the given one, c.
func beside(r *rand.Rand, from, rows int, c cells) *dataset.Table {
	records := make([][]string, rows)
	for i := range records {
		records[i] = []string{fmt.Sprint(r.NormFloat64()), c(r, from+i)}
	}
	return must(dataset.FromRecords([]string{"amount", "c"}, records))
}

func codes(first, count int) cells {
	return func(r *rand.Rand, _ int) string { return fmt.Sprint("S", first+r.IntN(count)) }
}

// phrases draws words of falling frequency.
func phrases(stem string) cells {
	return func(r *rand.Rand, _ int) string {
		var words []string
		for _, rank := range testkit.Zipf(r, 4+r.IntN(6)) {
			words = append(words, fmt.Sprintf("%s%c%c", stem, 'a'+int(rank)%26, 'a'+int(rank)/26+r.IntN(2)))
		}
		return strings.Join(words, " ")
	}
}

func days(_ *rand.Rand, row int) string {
	return time.Date(2020, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}
func counter(_ *rand.Rand, row int) string    { return fmt.Sprint(900 + row) }
func invoices(_ *rand.Rand, row int) string   { return fmt.Sprint("INV-", 900+row) }
func orderLines(_ *rand.Rand, row int) string { return fmt.Sprint("O", row/3) }
func constant(text string) cells              { return func(*rand.Rand, int) string { return text } }

// mixed draws every fifth cell from the other.
func (c cells) mixed(other cells) cells {
	return func(r *rand.Rand, row int) string {
		if r.IntN(5) == 0 {
			return other(r, row)
		}
		return c(r, row)
	}
}

var steady = map[string]cells{
	"later dates": days, "a counter": counter, "fresh IDs": invoices, "fresh IDs of three rows": orderLines,
	"text": phrases("w"), "300 shops": codes(0, 300), "3000 shops": codes(0, 3000),
}

func TestLevelOfSketchedColumns(t *testing.T) {
	for name, c := range steady {
		t.Run(name, func(t *testing.T) {
			testkit.Holds(t, testkit.Trials(12), func(r *rand.Rand) float64 {
				samples := []Sample{{"old", beside(r, 0, 120, c)}, {"new", beside(r, 120, 60, c)}}
				return must(Compare(t.Context(), samples, &Options{Permutations: 199, Seed: r.Uint64()})).Batches[0].PValue
			})
		})
	}
}

func TestFalseAlarmsOfSketchedColumns(t *testing.T) {
	const every, rows = 2000, 2000
	for name, c := range steady {
		trials, alarms := testkit.Trials(20)/10, 0
		for trial := range trials {
			r := seed.Stream(4, trial)
			m := must(NewMonitor(t.Context(), beside(r, 0, 1000, c), &Options{FalseAlarmEvery: every}))
			alarms += len(must(m.Observe(t.Context(), beside(r, 1000, rows, c))))
		}
		allowed := float64(trials * rows / every)
		if t.Logf("%s: %d alarms, where %v are allowed", name, alarms, allowed); float64(alarms) > allowed+2*math.Sqrt(allowed) {
			t.Errorf("%s: too many", name)
		}
	}
}

func TestDriftInSketchedColumnsIsNamed(t *testing.T) {
	for name, c := range map[string][2]cells{
		"other words":           {phrases("w"), phrases("v")},
		"some other words":      {phrases("w"), phrases("w").mixed(phrases("v"))},
		"other shops":           {codes(0, 600), codes(600, 600)},
		"fewer shops":           {codes(0, 600), codes(0, 20)},
		"one code":              {codes(0, 3000), constant("S7")},
		"a repeated ID":         {invoices, cells(invoices).mixed(constant("INV-0"))},
		"blank IDs":             {invoices, cells(invoices).mixed(constant(""))},
		"words among a counter": {counter, cells(counter).mixed(constant("oops"))},
		"blank dates":           {days, cells(days).mixed(constant(""))},
		"unreadable dates":      {days, cells(days).mixed(constant("2021-13-45"))},
		"dates of zero":         {days, cells(days).mixed(constant("1970-01-01"))},
	} {
		r := seed.Stream(1)
		old, fresh := beside(r, 0, 400, c[0]), beside(r, 400, 300, c[1])
		test := must(Compare(t.Context(), []Sample{{"old", old}, {"new", fresh}}, nil)).Batches[0]
		if test.PValue > 0.005 || !strings.HasSuffix(test.Verdict, "They differ in c.") {
			t.Errorf("%s: %s", name, test.Verdict)
		}
		var m Monitor
		must(0, m.UnmarshalBinary(must(must(NewMonitor(t.Context(), old, nil)).MarshalBinary())))
		if alarms := must(m.Observe(t.Context(), fresh)); len(alarms) != 1 || !slices.Equal(alarms[0].Columns, []string{"c"}) {
			t.Errorf("%s: the alarms are %v", name, alarms)
		}
	}
}

func TestAnAlarmStandsWhileTheChangeLasts(t *testing.T) {
	for _, shift := range []float64{10, 0.6} {
		m := must(NewMonitor(t.Context(), normal(1, 2000, 2, nil), nil))
		for day, want := range []bool{true, true, true, false} {
			rows := normal(uint64(2+day), 700, 2, func(_ int, row []float64) { row[1] += shift })
			if !want {
				rows = normal(9, 2100, 2, nil)
			}
			must(m.Observe(t.Context(), rows))
			must(0, m.UnmarshalBinary(must(m.MarshalBinary())))
			if columns, stands := m.Standing(); stands != want || want && !slices.Equal(columns, []string{"x2"}) {
				t.Errorf("a shift of %v, day %d: got %v in %v", shift, day, stands, columns)
			}
		}
	}
}

// sortedBy returns the rows of t in the order of a column.
func sortedBy(t *dataset.Table, name string) *dataset.Table {
	key, rows := must(t.Column(name)), dense.Span(0, t.Len())
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(key.Number(a), key.Number(b)) })
	return t.Rows(rows)
}

func TestASortedTableKeepsItsPower(t *testing.T) {
	wine := must(table.Read(t.Context(), "builtin:wine", nil))
	count := func(t0 *dataset.Table, o *Options) (found int) {
		for _, pair := range must(Pairs(t.Context(), t0, o)).Pairs {
			if pair.Dependent {
				found++
			}
		}
		return found
	}
	if got := count(wine, nil); got != 75 {
		t.Errorf("%d pairs of wine are dependent, want 75", got)
	}
	shuffled := wine.Rows(seed.Stream(1).Perm(wine.Len()))
	for name, sorted := range map[string]*dataset.Table{"class": wine, "proline": sortedBy(shuffled, "proline")} {
		ignore := []string{"label", "proline"}
		got, want := count(sorted, &Options{Ignore: ignore}), count(sorted, &Options{Ignore: ignore, Independent: true})
		if got < want {
			t.Errorf("sorted by %s, which is ignored: %d pairs are dependent, want %d", name, got, want)
		}
	}
	trials := testkit.Trials(20)
	for _, key := range []string{"x1", "x3"} {
		testkit.Power(t, "sorted by "+key, trials, testkit.Rejections(trials, func(r *rand.Rand) float64 {
			rows := normal(r.Uint64(), 100, 3, func(_ int, row []float64) {
				row[0], row[1] = row[0]+row[2], row[1]+0.7*row[2]
			})
			return must(Independence(t.Context(), sortedBy(rows, key), groups("x1", "x2"), &Options{Permutations: 99})).PValue
		}), 0.88)
	}
}

// A table of series is sorted too, by its clock.
func TestLevelOfSeriesBesideASortedColumn(t *testing.T) {
	for name, key := range map[string]func(row int) float64{
		"a counter": func(row int) float64 { return float64(row) },
		"a year":    func(row int) float64 { return float64(row / 50) },
		"a meter":   func(row int) float64 { return math.Exp(float64(row) / 50) },
	} {
		draw := func(r *rand.Rand) *dataset.Table {
			x := testkit.Series(0.8, nil).Draw(r, 150, 3)
			for i := range 150 {
				x.Set(i, 2, key(i))
			}
			return must(dataset.FromMatrix(x, nil))
		}
		for test, columns := range map[string][]Group{"two series": groups("x1", "x2"), "against it": groups("x1", "x3")} {
			t.Run(name+"/"+test, func(t *testing.T) {
				testkit.Holds(t, testkit.Trials(12), func(r *rand.Rand) float64 {
					return must(Independence(t.Context(), draw(r), columns, &Options{Permutations: 99, Seed: r.Uint64()})).PValue
				})
			})
		}
	}
}

func TestLevelOfColumnsBesideASlowOne(t *testing.T) {
	compare := func(r *rand.Rand, shift float64) *Comparison {
		draw := func(shift float64) Sample {
			slow := testkit.Series(0.95, nil)(r, 200)
			return Sample{Table: normal(r.Uint64(), 200, 2, func(i int, row []float64) { row[0], row[1] = slow[i], row[1]+shift })}
		}
		return must(Compare(t.Context(), []Sample{draw(0), draw(shift)}, &Options{Permutations: 99})).Batches[0]
	}
	testkit.Holds(t, testkit.Trials(12), func(r *rand.Rand) float64 { return compare(r, 0).Columns[0].Adjusted })
	if c := compare(seed.Stream(1), 0.6); !strings.HasSuffix(c.Verdict, "They differ in x2.") {
		t.Errorf("%s %+v", c.Verdict, c.Columns)
	}
}

func TestATrendIsFoundAlongDates(t *testing.T) {
	var records [][]string
	for i, noise := range testkit.Gaussian(seed.Stream(1), 200) {
		records = append(records, []string{days(nil, i), fmt.Sprint(float64(i)/100 + noise)})
	}
	ctx, rows := t.Context(), must(dataset.FromRecords([]string{"day", "sales"}, records))
	if d := must(Independence(ctx, rows, groups("day", "sales"), nil)); d.PValue > 0.001 {
		t.Error(d.Verdict)
	}
	if all := must(Pairs(ctx, rows, nil)); !all.Pairs[0].Dependent {
		t.Error(all.Verdict)
	}
	if s := must(Select(ctx, rows, must(rows.Target("sales", dataset.Regress)), 1, nil)); !s.Ranking[0].Significant {
		t.Error(s.Verdict)
	}
}

func TestTheMemoryThatARefusalNamesIsEnough(t *testing.T) {
	r := seed.Stream(1)
	for name, c := range map[string]cells{"IDs": invoices, "categories and blanks": codes(0, 12).mixed(constant(""))} {
		for _, o := range []Options{{}, {Permutations: 19}} {
			samples := []Sample{{"a", beside(r, 0, 1500, c)}, {"b", beside(r, 1500, 1500, c)}}
			o.MaxMemory = 200 << 10
			_, err := Compare(t.Context(), samples, &o)
			var need float64
			if _, unread := fmt.Sscanf(fmt.Sprint(err), "comparing the samples needs %f MiB", &need); unread != nil {
				t.Fatalf("%s: got %v", name, err)
			}
			o.MaxMemory = int64(need * (1 << 20))
			if _, err := Compare(t.Context(), samples, &o); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestASortedReferenceKeepsItsPower(t *testing.T) {
	draw := func(from uint64, shift float64) *dataset.Table {
		return normal(from, 300, 2, func(i int, row []float64) { row[1] = float64(i / 100); row[0] += row[1] + shift })
	}
	samples := []Sample{{"old", draw(1, 0)}, {"new", draw(2, 0.5).Rows(seed.Stream(1).Perm(300))}}
	if c := must(Compare(t.Context(), samples, &Options{Ignore: []string{"x2"}})).Batches[0]; c.PValue > 0.005 || c.Block != 0 {
		t.Errorf("%s %+v", c.Verdict, c.Calibration)
	}
}

func TestAnEmptyColumnIsNotWatched(t *testing.T) {
	r := seed.Stream(1)
	m := must(NewMonitor(t.Context(), beside(r, 0, 100, constant("")), nil))
	if alarms := must(m.Observe(t.Context(), beside(r, 100, 100, constant("")))); alarms != nil {
		t.Errorf("got %v", alarms)
	}
}

package keys

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const rows = 600

// cells gives one row, whose last cell is the label.
type cells func(i int, rng *rand.Rand) []any

func find(t *testing.T, names []string, row cells, shuffle bool, o Options) Keys {
	t.Helper()
	rng, records := seed.Stream(1), make([][]string, rows)
	for i := range records {
		for _, c := range row(i, rng) {
			records[i] = append(records[i], fmt.Sprint(c))
		}
	}
	if shuffle {
		rng.Shuffle(rows, func(i, j int) { records[i], records[j] = records[j], records[i] })
	}
	table, err := dataset.FromRecords(append(names, "y"), records)
	if err != nil {
		t.Fatal(err)
	}
	target, err := table.Target("y", dataset.Regress)
	if err != nil {
		t.Fatal(err)
	}
	k, err := Find(table, target, o, new(check.Notes))
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func date(days int) string {
	return time.Date(2020, 1, 1+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// effect is a level's own, and unrelated to its neighbours'.
func effect(level int) float64 { return seed.Stream(7, level).NormFloat64() }

func TestFindTime(t *testing.T) {
	birth := func(rng *rand.Rand) string { return date(-7000 - rng.IntN(20000)) }
	for _, c := range []struct {
		about string
		names []string
		row   cells
		want  string
	}{
		{"a date", []string{"a"}, func(i int, r *rand.Rand) []any { return []any{date(i / 2), r.Float64()} }, "a"},
		{"fifty years of months", []string{"a"}, func(i int, r *rand.Rand) []any {
			return []any{fmt.Sprintf("%d-%02d-01", 1970+i/12, 1+i%12), r.Float64()}
		}, "a"},
		{"births", []string{"a"}, func(_ int, r *rand.Rand) []any { return []any{birth(r), r.Float64()} }, ""},
		{"pupils' births", []string{"dateOfBirth"}, func(i int, r *rand.Rand) []any { return []any{date(i), r.Float64()} }, ""},
		{"birth, sign-up and order", []string{"a", "b", "c"}, func(i int, r *rand.Rand) []any {
			return []any{birth(r), date(i - r.IntN(3000)), date(i), r.Float64()}
		}, "c"},
		{"a rare cancellation", []string{"a"}, func(i int, r *rand.Rand) []any {
			return []any{[]string{date(i), "", ""}[i%3], r.Float64()}
		}, ""},
		{"a few blanks", []string{"a"}, func(i int, r *rand.Rand) []any {
			return []any{[]string{"", date(i)}[min(i%20, 1)], r.Float64()}
		}, "a"},
		{"the day of the export", []string{"date"}, func(_ int, r *rand.Rand) []any { return []any{date(0), r.Float64()} }, ""},
	} {
		for _, shuffle := range []bool{false, true} {
			if got := find(t, c.names, c.row, shuffle, Options{}).Time; got != c.want {
				t.Errorf("%s, shuffled %v: the time is %q, want %q", c.about, shuffle, got, c.want)
			}
		}
	}
}

func TestFindGroup(t *testing.T) {
	// A level has a trait and an effect.
	number := func(i int, r *rand.Rand) []any {
		return []any{i / 10, effect(i/10+100) + r.Float64(), effect(i/10) + r.NormFloat64()}
	}
	text := func(i int, r *rand.Rand) []any { return append([]any{fmt.Sprint("p", i/10)}, number(i, r)[1:]...) }
	for _, c := range []struct {
		about string
		names []string
		row   cells
		want  string
	}{
		{"an ID of words", []string{"a", "x"}, text, "a"},
		{"an ID of whole numbers", []string{"a", "x"}, number, "a"},
		{"an ID by its name", []string{"patientId"}, func(i int, r *rand.Rand) []any { return []any{i / 10, r.Float64()} }, "patientId"},
		{"a measure", []string{"a"}, func(i int, r *rand.Rand) []any {
			return []any{i / 10, 3*math.Sin(float64(i/10)/6) + r.NormFloat64()}
		}, ""},
		{"a category without an effect", []string{"a"}, func(i int, r *rand.Rand) []any { return []any{fmt.Sprint("c", i/10), r.Float64()} }, ""},
		{"a few kinds", []string{"a"}, func(i int, r *rand.Rand) []any { return []any{fmt.Sprint("c", i%5), effect(i%5) + r.Float64()} }, ""},
		{"postcodes", []string{"postcode", "x"}, func(i int, r *rand.Rand) []any { return text(r.IntN(rows), r) }, ""},
		{"countries, a few of them common", []string{"a", "x"}, func(_ int, r *rand.Rand) []any {
			return text(int(10*math.Pow(60, math.Pow(r.Float64(), 2))), r)
		}, ""},
		{"six subjects", []string{"Subject", "x"}, func(i int, r *rand.Rand) []any { return number(i/10, r) }, "Subject"},
		{"authors, a few of them prolific, who fix the label", []string{"a", "x"}, func(i int, r *rand.Rand) []any {
			author := i / 2
			if i < 200 {
				author = i / 40
			}
			return []any{fmt.Sprint("p", author), effect(author + 1000), effect(author) + 0.1*r.NormFloat64()}
		}, "a"},
		{"stores with an effect and no traits", []string{"a", "x"}, func(_ int, r *rand.Rand) []any {
			store := r.IntN(30)
			return []any{store, r.Float64(), effect(store) + 0.1*r.Float64()}
		}, ""},
		{"a crowd without traits", []string{"a"}, func(i int, r *rand.Rand) []any {
			return []any{fmt.Sprint("p", i/4), effect(i/4) + r.NormFloat64()}
		}, "a"},
		{"a panel", []string{"a", "b"}, func(i int, r *rand.Rand) []any {
			return []any{date(i / 10), fmt.Sprint("s", i%10), r.Float64()}
		}, "b"},
		{"a monthly figure", []string{"a", "b", "x"}, func(i int, r *rand.Rand) []any {
			return append([]any{date(i / 10)}, number(i, r)...)
		}, ""},
		{"a table pasted in ten times", []string{"a", "b", "c"}, func(i int, _ *rand.Rand) []any {
			return []any{i % 60, effect(i%60 + 100), effect(i%60 + 200), effect(i % 60)}
		}, ""},
	} {
		for _, shuffle := range []bool{false, true} {
			if got := find(t, c.names, c.row, shuffle, Options{}).Group; got != c.want {
				t.Errorf("%s, shuffled %v: the group is %q, want %q", c.about, shuffle, got, c.want)
			}
		}
	}
}

func TestOptionsOverride(t *testing.T) {
	names := []string{"date", "id", "week"}
	row := func(i int, r *rand.Rand) []any {
		return []any{date(i), i / 10, []any{"", i / 7}[min(i, 1)], r.Float64()}
	}
	for _, o := range []Options{{Time: None, Group: None}, {Ignore: []string{"DATE", "id"}}, {Categorical: names[:1], Numeric: names[1:]}} {
		if k := find(t, names, row, false, o); k.Times != nil || k.Groups != nil {
			t.Errorf("%+v gives the keys %q and %q", o, k.Time, k.Group)
		}
	}
	k := find(t, names, row, false, Options{Time: "Week", Group: "id", Ignore: []string{"id"}})
	if k.Time != "week" || !math.IsNaN(k.Times[0]) || k.Times[15] != 2 || !slices.Equal(k.Groups[9:11], []int{0, 1}) {
		t.Errorf("%q gives %v, and %q gives %v", k.Time, k.Times[:16], k.Group, k.Groups[:16])
	}
}

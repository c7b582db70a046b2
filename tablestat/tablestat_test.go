package tablestat

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// normal returns a table of normal columns x1, x2, …, each of whose rows change may alter.
func normal(from uint64, rows, columns int, change func(i int, row []float64)) *dataset.Table {
	x := testkit.Normal(from, rows, columns)
	for i := 0; i < rows && change != nil; i++ {
		change(i, x.RawRowView(i))
	}
	return must(dataset.FromMatrix(x, nil))
}

func groups(columns ...string) (all []Group) {
	for _, names := range columns {
		all = append(all, Group{Columns: strings.Fields(names)})
	}
	return all
}

// noting returns options whose notes gather in the text.
func noting(text *string) *Options {
	return &Options{Note: func(m fault.Message) { *text += m.Text + "\n" }}
}

func TestAWildCellHidesNothing(t *testing.T) {
	for _, wild := range []float64{999999, -3.4e38, 1e140} {
		shifted := normal(2, 100, 4, func(i int, row []float64) {
			if row[3], row[1] = row[3]+2*row[1], row[1]+2; i == 7 {
				row[1] = wild
			}
		})
		var notes string
		before := normal(1, 100, 4, func(_ int, row []float64) { row[3] += 2 * row[1] })
		c := must(Compare(t.Context(), []Sample{{"old", before}, {"new", shifted}}, noting(&notes))).Batches[0]
		if c.PValue > 0.001 || !strings.HasSuffix(c.Verdict, "They differ in x2.") || !strings.HasPrefix(notes, "new, row 8,") {
			t.Errorf("%v: %s\n%s", wild, c.Verdict, notes)
		}
		if d := must(Independence(t.Context(), shifted, groups("x1 x2 x3", "x4"), nil)); d.PValue > 0.001 {
			t.Errorf("%v: %s", wild, d.Verdict)
		}
	}
}

func TestTheStatisticIsThatOfTheKernelReported(t *testing.T) {
	samples := []Sample{{"a", normal(1, 60, 3, nil)}, {"b", normal(2, 50, 3, nil)}}
	robust := must(Compare(t.Context(), samples, nil)).Batches[0]
	plain := must(Compare(t.Context(), samples, &Options{Kernel: must(kernelmat.Parse(robust.Kernel))})).Batches[0]
	if !robust.Robust || plain.Robust || math.Abs(robust.Statistic-plain.Statistic) > 1e-12 {
		t.Errorf("got %+v and %+v", robust, plain)
	}
	first := must(Independence(t.Context(), samples[0].Table, groups("x1 x2", "x3"), nil))
	again := groups("x1 x2", "x3")
	for i, v := range first.Variables {
		again[i].Kernel = must(kernelmat.Parse(v.Kernel))
	}
	second := must(Independence(t.Context(), samples[0].Table, again, nil))
	if !first.Robust || second.Robust || math.Abs(first.Statistic-second.Statistic) > 1e-12 {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestMissingCellsAreData(t *testing.T) {
	for _, fifths := range []int{4, 5} {
		gappy := normal(2, 100, 5, func(i int, row []float64) {
			if i%5 < fifths {
				row[2] = math.NaN()
			}
		})
		c := must(Compare(t.Context(), []Sample{{"old", normal(1, 100, 5, nil)}, {"new", gappy}}, nil)).Batches[0]
		if top := c.Columns[0]; c.PValue > 0.001 || top.Column != "x3" || top.Adjusted > 1e-9 ||
			!slices.Equal(top.Missing, []float64{0, float64(fifths) / 5}) || c.Rows != [2]int{100, 100} {
			t.Errorf("got %+v", c)
		}
	}

	censored := normal(1, 200, 2, func(_ int, row []float64) {
		if row[1] > 0.5 {
			row[0] = math.NaN()
		}
	})
	var notes string
	if d := must(Independence(t.Context(), censored, groups("x1", "x2"), noting(&notes))); !d.Dependent ||
		!strings.Contains(notes, "whether x1 is missing depends on x2") {
		t.Errorf("%s\n%s", d.Verdict, notes)
	}
}

func TestOnlyAColumnWithoutBlanksIsCalledConstant(t *testing.T) {
	draw := func(from uint64) *dataset.Table {
		return normal(from, 30, 3, func(i int, row []float64) { row[0], row[1] = 5, []float64{1, math.NaN()}[i%2] })
	}
	var notes string
	must(Compare(t.Context(), []Sample{{"a", draw(1)}, {"b", draw(2)}}, noting(&notes)))
	if !strings.Contains(notes, "constant, and so without effect: \"x1\"\n") || strings.Contains(notes, "filled") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestEachSampleIsCitedByItsOwnRows(t *testing.T) {
	of := func(header, cells string) *dataset.Table {
		var records [][]string
		for line := range strings.FieldsSeq(cells) {
			records = append(records, strings.Split(line, ","))
		}
		return must(dataset.FromRecords(strings.Split(header, ","), records))
	}
	clean := Sample{"old", of("mass,size", "3,2 1,7 ,4 8,1 2,2 6,5")}
	summed := Sample{"new", of("MASS,Size", "4.5,3 1,9 7,2.25 2,6 5,1 19.5,21.25")}
	for _, samples := range [][]Sample{{clean, summed}, {summed, clean}} {
		var notes string
		must(Compare(t.Context(), samples, noting(&notes)))
		if strings.Count(notes, "new, row 6: left out 1 row of totals") != 1 {
			t.Errorf("the notes are %q", notes)
		}
	}
	for _, bad := range []string{"oops", "inf"} {
		for _, o := range []*Options{nil, {Kernel: kernelmat.Gaussian{Sigma: 1}}} {
			_, err := Compare(t.Context(), []Sample{clean, {"new", of("MASS,Size", "4,3 1,"+bad+" 7,2 2,6")}}, o)
			if err == nil || !strings.HasPrefix(err.Error(), "new, row 2") {
				t.Errorf("%s: got %v", bad, err)
			}
		}
	}
	_, err := Compare(t.Context(), []Sample{clean, clean}, &Options{At: of("Mass", "1")})
	if err == nil || !strings.Contains(err.Error(), `no column "size"`) {
		t.Errorf("got %v", err)
	}
}

func TestLevelWithMissingCells(t *testing.T) {
	draw := func(r *rand.Rand, rows int) *dataset.Table {
		return normal(r.Uint64(), rows, 2, func(_ int, row []float64) {
			for j, both := 0, r.IntN(5) == 0; j < 2; j++ {
				if both || r.IntN(8) == 0 {
					row[j] = math.NaN()
				}
			}
		})
	}
	t.Run("hsic", func(t *testing.T) {
		testkit.Level(t, testkit.Trials(60), 0.7, func(r *rand.Rand) float64 {
			return must(Independence(t.Context(), draw(r, 80), groups("x1", "x2"), &Options{Permutations: 99})).PValue
		})
	})
	t.Run("mmd", func(t *testing.T) {
		testkit.Level(t, testkit.Trials(60), 1, func(r *rand.Rand) float64 {
			samples := []Sample{{"a", draw(r, 50)}, {"b", draw(r, 30)}}
			return must(Compare(t.Context(), samples, &Options{Permutations: 99})).Batches[0].PValue
		})
	})
}

func TestEachPairHasItsOwnRows(t *testing.T) {
	r := seed.Stream(1)
	table := normal(1, 200, 30, func(_ int, row []float64) {
		row[1] += row[0] * row[0]
		for j := range row {
			if r.Float64() < 0.08 {
				row[j] = math.NaN()
			}
		}
	})
	all, columns, shared := must(Pairs(t.Context(), table, nil)), table.Columns(), 0
	for i := range table.Len() {
		if !math.IsNaN(columns[0].Numbers[i] + columns[1].Numbers[i]) {
			shared++
		}
	}
	if top := all.Pairs[0]; top.X != "x1" || top.Y != "x2" || !top.Dependent || top.Rows != shared || all.Pairs[1].Dependent {
		t.Errorf("got %+v, want x1 and x2 alone, on %d rows", all.Pairs[:2], shared)
	}
}

func TestSelectFindsATickOrABlank(t *testing.T) {
	for _, tick := range []string{"1", "yes"} {
		var records [][]string
		for i, v := range testkit.Normal(1, 60, 1).RawMatrix().Data {
			records = append(records, []string{fmt.Sprint(v), []string{"", tick}[i%3/2], []string{"no", "yes"}[i%3/2]})
		}
		table := must(dataset.FromRecords([]string{"noise", "tick", "y"}, records))
		target := must(table.Target("y", dataset.Classify))
		if top := must(Select(t.Context(), table, target, 0, nil)).Ranking[0]; top.Column != "tick" || !top.Significant {
			t.Errorf("%s: got %+v", tick, top)
		}
		if got := must(Screen(t.Context(), table, target, nil)).Features; !slices.Equal(got, []string{"tick"}) {
			t.Errorf("%s: got %v", tick, got)
		}
	}
}

func TestScreenFindsHundredsOfGenes(t *testing.T) {
	genes := must(table.Read(t.Context(), testkit.External(t, "data/wide/golub.csv"), nil))
	s := must(Screen(t.Context(), genes, must(genes.Target("", dataset.Classify)), nil))
	if t.Log(s.Verdict); len(s.Features) < 400 {
		t.Error("that is too few")
	}
}

func TestMonitorNamesANewCategory(t *testing.T) {
	draw := func(from uint64, n int, header []string, trees ...string) *dataset.Table {
		var records [][]string
		for r := seed.Stream(from); len(records) < n; {
			records = append(records, []string{fmt.Sprint(r.NormFloat64()), trees[r.IntN(len(trees))]})
		}
		return must(dataset.FromRecords(header, records))
	}
	first := must(NewMonitor(t.Context(), draw(1, 500, []string{"mass", "tree"}, "oak"), nil))
	if alarms := must(first.Observe(t.Context(), draw(2, 500, []string{"Mass", "Tree"}, "oak"))); alarms != nil {
		t.Errorf("got %v", alarms)
	}
	var m Monitor
	if err := m.UnmarshalBinary(must(first.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	alarms := must(m.Observe(t.Context(), draw(3, 500, []string{"mass", "tree"}, "oak", "oak", "oak", "elm")))
	if len(alarms) != 1 || alarms[0].Row > 560 || !slices.Equal(alarms[0].Columns, []string{"tree"}) {
		t.Errorf("got %v", alarms)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	ctx, good := t.Context(), normal(1, 30, 3, nil)
	second := func(_ any, err error) error { return err }
	large := []Sample{{"a", normal(1, 20_000, 2, nil)}, {"b", normal(2, 20_000, 2, nil)}}
	for kind, errs := range map[error][]error{
		fault.ErrInput: {
			second(Independence(ctx, nil, groups("x1", "x2"), nil)),
			second(Independence(ctx, good, groups("x1", "x9"), nil)),
			second(Pairs(ctx, good.Rows(nil), nil)),
			second(Compare(ctx, []Sample{{"a", good}}, nil)),
			second(Compare(ctx, []Sample{{"a", good}, {"b", good.Rows(nil)}}, nil)),
			second(Compare(ctx, []Sample{{"a", good}, {"b", normal(1, 30, 2, nil)}}, nil)),
			second(CompareBy(ctx, good, nil, nil)),
			second(Select(ctx, good.Rows([]int{0}), must(good.Target("", dataset.Regress)), 0, nil)),
			second(new(Monitor).Observe(ctx, good)),
		},
		fault.ErrOption: {
			second(Independence(ctx, good, groups("x1"), nil)),
			second(Independence(ctx, good, groups("x1", ""), nil)),
			second(Independence(ctx, good, groups("x1", "x2"), &Options{Alpha: 1})),
			second(Independence(ctx, good, groups("x1", "x2"), &Options{Kernel: "gaussian"})),
			second(Compare(ctx, []Sample{{"a", good}, {"b", good}}, &Options{Given: []string{"x1"}})),
			second(Pairs(ctx, good, &Options{Correction: "none"})),
			second(Pairs(ctx, good, &Options{FailBelow: 0.01})),
			second(Independence(ctx, good, groups("x1", "x2"), &Options{Columns: []string{"x1"}})),
			second(Screen(ctx, good, must(good.Target("", dataset.Regress)), &Options{Permutations: 99})),
			second(NewMonitor(ctx, good, &Options{Kernel: kernelmat.Linear{}})),
		},
		fault.ErrMemory: {second(Compare(ctx, large, &Options{MaxMemory: 2 << 20}))},
	} {
		for i, err := range errs {
			if !errors.Is(err, kind) {
				t.Errorf("case %d: got %v, want %v", i, err, kind)
			}
		}
	}
}

// Every call on a small, awkward table must give an answer that JSON can hold, or an
// error of a known kind.
func TestAwkwardTables(t *testing.T) {
	pools := [][]string{{"1"}, {"1", ""}, {"a", "b", ""}, {"0", "0", "0", "1e120"}, {"-1e-200", "1e-200", "0"}, nil, nil}
	for trial := range testkit.Trials(60) {
		r := seed.Stream(5, trial)
		records := make([][]string, []int{2, 4, 5, 9, 24, 45}[r.IntN(6)])
		for range 3 {
			pool := pools[r.IntN(len(pools))]
			for i := range records {
				text := fmt.Sprint(r.NormFloat64())
				if pool != nil {
					text = pool[r.IntN(len(pool))]
				}
				records[i] = append(records[i], text)
			}
		}
		ctx, table := t.Context(), must(dataset.FromRecords([]string{"a", "b", "c"}, records))
		rows := r.Perm(len(records))
		halves := []Sample{{"", table.Rows(rows[:len(rows)/2])}, {"", table.Rows(rows[len(rows)/2:])}}
		o := &Options{Serial: r.IntN(2) == 0, Permutations: 19}
		if r.IntN(2) == 0 {
			o.Null, o.Permutations = "linear", 0
		}
		check := func(result any, err error) {
			t.Helper()
			if _, known := errors.AsType[*fault.Error](err); !known {
				if _, unwritable := json.Marshal(result); err != nil || unwritable != nil {
					t.Errorf("trial %d, %T: %v, %v", trial, result, err, unwritable)
				}
			}
		}
		check(Independence(ctx, table, groups("a b", "c"), o))
		check(Independence(ctx, table, groups("a", "b"), &Options{Given: []string{"c"}, Serial: o.Serial, Permutations: 19}))
		check(Pairs(ctx, table, o))
		check(Compare(ctx, halves, o))
		if target, err := table.Target("c", dataset.Auto); err == nil {
			check(Select(ctx, table, target, 0, nil))
			check(Screen(ctx, table, target, nil))
		}
		if m, err := NewMonitor(ctx, table, &Options{Serial: o.Serial}); err == nil {
			check(m.Observe(ctx, table))
			must(0, new(Monitor).UnmarshalBinary(must(m.MarshalBinary())))
		}
	}
}

package keys

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const (
	// A long table is searched in about mostRows of its rows, drawn in stretches so that runs stay whole.
	mostRows, stretch = 250_000, 1024
	// At least this share of the rows must have a group, and this share repeat an earlier row's.
	leastFilled, leastRepeated = 0.8, 0.2
	// In a sample of a long table an ID seldom repeats, so for a column named as one this many repeats will do.
	manyRepeats = 2000
	// A few levels are a category that new rows will share. fewGroups are enough if the
	// name or the layout of the table says that they are groups, and otherwise it takes manyGroups.
	// Short of a crowd, such levels must also have traits, or they are merely a category with an effect.
	fewGroups, manyGroups, crowd = 8, 20, 100
	// Those who are sampled get about as many rows each, whereas a few countries or products take
	// most of a table. Evenness is the effective number of levels over their number.
	leastEvenness = 0.4
	// Even levels must explain leastLikeness of the errors' variance. A telling share needs no other sign.
	leastLikeness, telling = 0.05, 0.5
)

// grouping is a column that may hold the groups.
type grouping struct {
	dataset.Column
	of      []int // each row's level, or −1
	sizes   []float64
	rows    float64 // that have a level
	numeric bool    // it would be read as a number
}

// findGroup returns the candidate that most looks like the ID of whom the rows are about, if any does.
func findGroup(t *dataset.Table, target *dataset.Target, times []float64, inputs, candidates, categorical []string) string {
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return !isDiscrete(column(t, name)) })
	if len(candidates) == 0 {
		return ""
	}
	rows := distinctRows(t, inputs, target)
	if len(rows) < t.Len() {
		t, times = t.Rows(rows), dense.Pick(times, rows)
	}
	y := newOutcome(t, inputs, dense.Pick(target.Values, rows), dense.Pick(target.Labels, rows))
	best, most := "", 0.0
	sorted := slices.DeleteFunc(slices.Clone(inputs), func(name string) bool { return !onlyRises(column(t, name).Numbers) })
	for _, name := range candidates {
		g := newGrouping(column(t, name), t.Len())
		g.numeric = g.numeric && !cell.HasName(categorical, name)
		if evidence := g.evidence(y, times); evidence > most && !g.isFigureOf(t, sorted) {
			best, most = name, evidence
		}
	}
	return best
}

func onlyRises(values []float64) bool {
	return len(values) > 0 && !math.IsNaN(values[0]) && slices.IsSorted(values)
}

// isFigureOf reports whether g is a number that one of the sorted columns fixes, as a
// plain count of months fixes a monthly figure.
func (g *grouping) isFigureOf(t *dataset.Table, sorted []string) bool {
	return g.numeric && !namesID(g.Name) && !slices.Contains(sorted, g.Name) && slices.ContainsFunc(sorted, func(name string) bool {
		v := g.visits(column(t, name).Numbers)
		return v.followsTime() && 2*v.moments < g.rows
	})
}

func isDiscrete(c dataset.Column) bool {
	return !slices.ContainsFunc(c.Numbers, func(v float64) bool { return v != math.Trunc(v) && !math.IsNaN(v) })
}

// distinctRows leaves out copies, among which any column would pass for a group, and samples a long table.
func distinctRows(t *dataset.Table, inputs []string, target *dataset.Target) []int {
	rows := dense.Span(0, t.Len())
	if len(rows) > mostRows {
		rows = slices.DeleteFunc(rows, func(row int) bool { return seed.Uniform(0, row/stretch)*float64(t.Len()) > mostRows })
		t, target = t.Rows(rows), &dataset.Target{Labels: dense.Pick(target.Labels, rows), Values: dense.Pick(target.Values, rows)}
	}
	copies, kept := Copies(t, inputs, target), rows[:0]
	for i, row := range rows {
		if copies == nil || copies[i] == i {
			kept = append(kept, row)
		}
	}
	return kept
}

func newGrouping(c dataset.Column, rows int) *grouping {
	of, count := levels(c, rows)
	g := &grouping{Column: c, of: of, sizes: make([]float64, count), numeric: true}
	for row, level := range of {
		if level >= 0 {
			g.sizes[level]++
			g.rows++
			g.numeric = g.numeric && !math.IsNaN(c.Number(row))
		}
	}
	return g
}

// evidence is 0 unless the column holds groups, and higher the more that speaks for it.
func (g *grouping) evidence(y *outcome, times []float64) float64 {
	count, squares := float64(len(g.sizes)), 0.0
	for _, size := range g.sizes {
		squares += size * size
	}
	effective := g.rows * g.rows / squares
	address := mentions(g.Name, addressWords)
	named, repeated := namesID(g.Name) && !address, g.rows-count
	switch {
	case g.rows < leastFilled*float64(len(g.of)), effective < fewGroups/2,
		(count < fewGroups || effective < fewGroups*3/4) && !namesIndividual(g.Name):
		return 0
	case repeated < leastRepeated*g.rows && (!named || repeated < manyRepeats):
		return 0
	case g.numeric && mentions(g.Name, timeWords):
		return 0
	}
	inRuns, v := g.inRuns(), g.visits(times)
	panel, many := v.isPanel(), effective >= manyGroups && !address
	if !named && !inRuns && !panel && !many {
		return 0
	}
	even := panel || effective >= leastEvenness*count
	if g.numeric && !named && (!even || v.followsTime() || !g.isCode(y.values(), inRuns || panel)) {
		return 0
	}
	share, clear := g.likeness(y.errors())
	// Each of several files may number its own rows.
	certain := named && effective >= manyGroups && (!g.numeric || !g.onceInAFile(y.table)) || panel && g.rows >= count*v.moments/2
	if alike := clear && (named || inRuns || even && share >= leastLikeness || share >= telling); !certain && !alike {
		return 0
	}
	if !named && !inRuns && !panel && effective < crowd && !g.hasTraits(y.table, y.inputs) {
		return 0
	}
	evidence := 1 + max(share, 0)
	for _, sign := range []bool{named, inRuns, panel, !g.numeric} {
		if sign {
			evidence += 0.25
		}
	}
	return evidence
}

// inRuns reports whether the rows of a level mostly follow one another, as when they
// were gathered together. The rows that come next are then of new levels.
func (g *grouping) inRuns() bool {
	follow := 0.0
	for row := 1; row < len(g.of); row++ {
		if g.of[row] >= 0 && g.of[row] == g.of[row-1] {
			follow++
		}
	}
	return follow >= 0.7*(g.rows-float64(len(g.sizes)))
}

func (g *grouping) onceInAFile(t *dataset.Table) bool {
	last := make([]string, len(g.sizes)) // file of each level
	for row, level := range g.of {
		file := t.Locate(row).File
		if level < 0 {
			continue
		} else if last[level] == file {
			return false
		}
		last[level] = file
	}
	return true
}

// visits counts the pairs of rows that share a time, those that share a level too, and how many would by chance.
type visits struct{ moments, simultaneous, together, expected float64 }

func (g *grouping) visits(times []float64) (v visits) {
	type visit struct {
		level int
		time  float64
	}
	atVisit, atTime := map[visit]float64{}, map[float64]float64{}
	for row, time := range times {
		if own := (visit{g.of[row], time}); own.level >= 0 && !math.IsNaN(time) {
			v.together, v.simultaneous = v.together+atVisit[own], v.simultaneous+atTime[time]
			atVisit[own]++
			atTime[time]++
		}
	}
	for _, size := range g.sizes {
		v.expected += v.simultaneous * size * (size - 1) / (g.rows * (g.rows - 1))
	}
	v.moments = float64(len(atTime))
	return v
}

// isPanel reports whether a level has one row at a time, where chance would often give it more.
func (v visits) isPanel() bool { return v.expected >= 10 && v.together <= v.expected/10 }

// followsTime reports whether the time fixes the level, as it does a monthly figure.
func (v visits) followsTime() bool { return v.simultaneous > 0 && v.together == v.simultaneous }

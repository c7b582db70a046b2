package dataset

import (
	"math"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// instants returns the Unix seconds of those texts that are dates.
func (d *date) instants(texts []string) (seconds []float64) {
	for _, text := range texts {
		if read, ok := cell.ParseDate(text, d.order); ok {
			read, _ = d.zones.local(read)
			seconds = append(seconds, read.Clock-read.Offset)
		}
	}
	return seconds
}

func (d *date) graph(name string, seconds onnx.Value) onnx.Value {
	const farthest = 3e11 // past the year 9999, and short of the milliseconds of 1980
	blank := seconds.IsNaN()
	instant := seconds.Unless(blank, 0)
	instant = instant.FailIf(instant.Abs().Greater(farthest), "column "+name+": a time must be in Unix seconds")
	clock := instant
	if len(d.zones) > 0 && !slices.Equal(d.parts, []int{trend}) && !slices.Equal(d.parts, []int{timeOfDay}) {
		offset := d.zones.graphOffset(instant).Unless(blank, 0)
		clock = instant.Add(offset).FailIf(offset.IsNaN(),
			"column "+name+": the training dates do not show whether their zone has summer time; fit on dates of both seasons")
	}
	days := clock.Div(secondsPerDay).Floor()
	calendar := graphCalendar(days)
	parts := [len(dateParts)]onnx.Value{ // as in [partsOf]
		instant.Div(secondsPerDay), days.Add(3).Mod(7), calendar.Col(0), calendar.Col(1), calendar.Col(2),
		clock.Sub(days.Mul(secondsPerDay)).Div(3600),
	}
	var picked []onnx.Value
	var scaled numbers
	for k, part := range d.parts {
		picked, scaled = append(picked, parts[part]), append(scaled, &number{scaling: d.scalings[k]})
	}
	encoded := scaled.graph(onnx.Join(picked...)).Unless(blank, 0)
	if d.blanks {
		return onnx.Join(encoded, blank.As(onnx.Double))
	}
	return encoded
}

// graphOffset returns that of [zones.local] at each instant, or NaN where that fails.
func (z zones) graphOffset(instant onnx.Value) onnx.Value {
	start, end := time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	changes := []float64{float64(start.Unix())}
	for _, zone := range z {
		for t := start; t.Before(end); t = t.Add(time.Second) {
			_, next := t.In(zone).ZoneBounds()
			if next.IsZero() {
				break
			} else if next.After(t) {
				t, changes = next, append(changes, float64(next.Unix()))
			} else { // at the end of a leap year
				t = t.Add(time.Hour)
			}
		}
	}
	slices.Sort(changes)
	var edges, offsets []float64
	for _, change := range slices.Compact(changes) {
		local, ok := z.local(cell.Date{Clock: change, HasDay: true, Zoned: true})
		if !ok {
			local.Offset = math.NaN()
		}
		edges, offsets = append(edges, math.Nextafter(change, math.Inf(-1))), append(offsets, local.Offset)
	}
	return instant.Search([][]float64{edges[1:]}).Take(onnx.Column(onnx.Double, offsets))
}

// graphCalendar returns the day of the month, the month and the day of the year, from the days since 1970.
func graphCalendar(days onnx.Value) onnx.Value {
	const sinceYear1, year, olympiad, century, era = 719162, 365, 4*365 + 1, 25*(4*365+1) - 1, 146097
	day := days.Add(sinceYear1).Mod(era)
	take := func(length, most int) (count onnx.Value) {
		count = day.Div(length).Floor().Min(most)
		day = day.Sub(count.Mul(length))
		return count
	}
	centuries, olympiads, years := take(century, 3), take(olympiad, 24), take(year, 3)
	isLeap := years.Equal(3).And(olympiads.Less(24).Or(centuries.Equal(3)))

	table := dense.New(2*year+1, 3) // a common year, and then a leap year
	for i, row := range dense.Split(table) {
		t := time.Date(2023, 1, 1+i, 0, 0, 0, 0, time.UTC)
		row[0], row[1], row[2] = float64(t.Day()), float64(t.Month()), float64(t.YearDay())
	}
	return day.Add(isLeap.As(onnx.Double).Mul(year)).Take(onnx.Matrix(table))
}

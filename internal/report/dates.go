package report

import (
	"math"
	"time"

	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet/dataset"
)

// Dates are drawn in seconds since 1970.
const secondsPerDay, daysPerYear = 24 * 60 * 60, 365.2425

func moment(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

// dateTicks marks the starts of years or, if there are few, three moments.
func dateTicks(first, last float64) (ticks plot.ConstantTicks) {
	days, layout := (last-first)/secondsPerDay, time.DateOnly
	if days > 3*daysPerYear {
		for _, tick := range (roundTicks{whole: true}).Ticks(float64(moment(first).Year()+1), float64(moment(last).Year())) {
			tick.Value = float64(time.Date(int(tick.Value), 1, 1, 0, 0, 0, 0, time.UTC).Unix())
			ticks = append(ticks, tick)
		}
		return ticks
	}
	if days < 4 {
		layout = "Jan 2 15:04"
	}
	for _, share := range []float64{0.1, 0.5, 0.9} {
		at := first + share*(last-first)
		ticks = append(ticks, plot.Tick{Value: at, Label: moment(at).Format(layout)})
	}
	return ticks
}

func asDates(name string, seconds []float64) dataset.Column {
	dates := dataset.Column{Name: name}
	for _, at := range seconds {
		dates.Numbers, dates.Texts = append(dates.Numbers, math.NaN()), append(dates.Texts, moment(at).Format(time.RFC3339))
	}
	return dates
}

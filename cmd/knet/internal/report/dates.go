package report

import (
	"math"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

// Dates are drawn in years, of the calendar's mean length.
const secondsPerYear, epochYear = 31556952, 1970

// inYears returns a column of dates as numbers such as 1994.5.
func inYears(t *dataset.Table, name string) (dataset.Column, error) {
	years, err := keys.Times(t, name)
	for i, seconds := range years {
		years[i] = epochYear + seconds/secondsPerYear
	}
	return dataset.Column{Name: name, Numbers: years}, err
}

// asDates undoes [inYears].
func asDates(years dataset.Column) dataset.Column {
	dates := dataset.Column{Name: years.Name}
	for _, year := range years.Numbers {
		moment := time.Unix(int64((year-epochYear)*secondsPerYear), 0).UTC()
		dates.Numbers, dates.Texts = append(dates.Numbers, math.NaN()), append(dates.Texts, moment.Format(time.RFC3339))
	}
	return dates
}

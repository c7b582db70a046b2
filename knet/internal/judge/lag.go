package judge

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// lag is how a forecast of some of the judge's rows differs from the first layer's scores.
// Those are from fits that knew the level of each period. That suits the choice of further
// layers, which the luck of one forecast should not sway, but it is not what users will get.
type lag struct {
	places []int
	scores blas64.General
}

// Forecast tells the judge that a first layer which gives some of its rows the known
// scores would have forecast others. Mixes must then say their share First.
func (j *Judge) Forecast(rows []int, known, forecast blas64.General) {
	placeOf := make(map[int]int, len(j.Rows))
	for i, row := range j.Rows {
		placeOf[row] = i
	}
	j.lag = lag{scores: dense.Clone(forecast)}
	floats.Sub(j.lag.scores.Data, known.Data)
	for _, row := range rows {
		j.lag.places = append(j.lag.places, placeOf[row])
	}
}

// Reported returns the judge whose scores are those that users can expect.
func (j *Judge) Reported() *Judge {
	if len(j.lag.places) == 0 {
		return j
	}
	r := New(j.Targets, dense.Pick(j.Rows, j.lag.places), j.threads)
	r.Bias, r.Scores = j.Bias, dense.Gather(j.Scores, j.lag.places)
	floats.AddScaled(r.Scores.Data, j.First, j.lag.scores.Data)
	r.Loss = r.held.Loss(r.Scores)
	return r
}

package timeline

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Entities holds each group's own effect, as a Kalman filter leaves it at the end of the
// period: a constant, a slope, and a departure from their line that fades.
type Entities struct {
	Period
	memory float64        // over which a departure fades, as a share of the period
	states blas64.General // for each group, a row for each of those three parts
}

const parts = 3

const (
	visitsInPeriod = 256    // a group's rows are pooled in so many bins
	tuningVisits   = 20_000 // times scores, from which the variances are learned
	tuningTrials   = 120
	// The variances' logarithms have this prior deviation about their first guesses, so
	// that a few groups cannot drive one to nothing.
	tuningDoubt = 3
	usualMemory = 0.2
)

// Add adds a group's effect at the time t to a row's scores. An unknown group has none.
func (e *Entities) Add(scores []float64, group int, t float64) {
	if group < 0 || group >= e.states.Rows/parts {
		return
	}
	// A group's own slope is followed for one more period, and its departure only forwards.
	u := max(0, min(e.Place(t), 2))
	weights := [parts]float64{1, u - 0.5, 0}
	if u >= 1 {
		weights[2] = math.Exp((1 - u) / e.memory)
	}
	for p, w := range weights {
		floats.AddScaled(scores, w, dense.Row(e.states, parts*group+p))
	}
}

// Depart adds to the departure of every group.
func (e *Entities) Depart(by float64) {
	for own := range slices.Chunk(dense.Split(e.states), parts) {
		floats.AddConst(by, own[2])
	}
}

// visit is what a group's rows in one bin say of its effect on one score.
type visit struct{ place, value, precision float64 }

// history is a group's visits in order of time.
type history []visit

// FitEntities learns the effects of the rows' groups, which are numbered from 0.
// A negative number is no group.
func FitEntities(e *Evidence, groups []int) *Entities {
	histories := e.histories(groups)
	d := tuneDynamics(histories)
	scores := e.Slopes.Cols
	fitted := &Entities{e.Period, d.memory, dense.New(parts*len(histories)/scores, scores)}
	for k, h := range histories {
		state, _ := d.filter(h)
		for p, v := range state {
			dense.Row(fitted.states, parts*(k/scores)+p)[k%scores] = v
		}
	}
	return fitted
}

// histories returns one for each score of each group.
func (e *Evidence) histories(groups []int) []history {
	var rows []int
	for row, t := range e.Times {
		if groups[row] >= 0 && e.Contains(t) {
			rows = append(rows, row)
		}
	}
	order := func(a, b int) int {
		return cmp.Or(cmp.Compare(groups[a], groups[b]), cmp.Compare(e.Part(e.Times[a], visitsInPeriod), e.Part(e.Times[b], visitsInPeriod)))
	}
	slices.SortStableFunc(rows, order)
	scores := e.Slopes.Cols
	histories := make([]history, max(1, slices.Max(groups)+1)*scores)
	for lo, hi := 0, 0; lo < len(rows); lo = hi {
		for hi < len(rows) && order(rows[lo], rows[hi]) == 0 {
			hi++
		}
		for score := range scores {
			var s sums
			for _, row := range rows[lo:hi] {
				s.add(e, row, score)
			}
			value, precision := e.observe(s)
			h := &histories[groups[rows[lo]]*scores+score]
			*h = append(*h, visit{e.Place(e.Times[rows[lo]]), value, precision})
		}
	}
	return histories
}

// dynamics are the prior variances of the parts, the factor of a visit's noise, and the memory.
type dynamics struct {
	variances     [parts]float64
	noise, memory float64
}

// tuneDynamics maximises the marginal likelihood, which is that of each visit as the
// earlier ones forecast it.
func tuneDynamics(histories []history) dynamics {
	var visits int
	for _, h := range histories {
		visits += len(h)
	}
	var sample []history
	var squares, precision, count float64
	for k := 0; k < len(histories); k += 1 + visits/tuningVisits {
		sample = append(sample, histories[k])
		for _, v := range histories[k] {
			squares, precision, count = squares+v.precision*v.value*v.value, precision+v.precision, count+1
		}
	}
	spread := (squares + 1) / (precision + 1)
	from := func(x []float64) dynamics {
		return dynamics{
			[parts]float64{spread * math.Exp(x[0]-1), spread * math.Exp(x[1]-2), spread * math.Exp(x[2]-1)},
			(squares + 1) / (count + 1) * math.Exp(x[3]-1), usualMemory * math.Exp(x[4]),
		}
	}
	best, least := make([]float64, parts+2), math.Inf(1)
	surprise := func(x []float64) float64 {
		d, sum := from(x), floats.Dot(x, x)/(2*tuningDoubt*tuningDoubt)
		for _, h := range sample {
			_, own := d.filter(h)
			sum += own
		}
		if sum < least {
			best, least = slices.Clone(x), sum
		}
		return sum
	}
	// However the search ends, its best trial serves.
	_, _ = optimize.Minimize(optimize.Problem{Func: surprise}, slices.Clone(best),
		&optimize.Settings{FuncEvaluations: tuningTrials}, &optimize.NelderMead{SimplexSize: 1})
	return from(best)
}

// filter returns the mean of the parts at the end of the period, and the negative log likelihood of h.
func (d *dynamics) filter(h history) (mean [parts]float64, surprise float64) {
	var cov [parts][parts]float64
	for p, variance := range d.variances {
		cov[p][p] = variance
	}
	var now float64
	for _, v := range h {
		kept := math.Exp((now - v.place) / d.memory)
		now, mean[2] = v.place, kept*mean[2]
		for p := range parts {
			cov[2][p] *= kept
			cov[p][2] *= kept
		}
		cov[2][2] += d.variances[2] * (1 - kept*kept)

		var gain [parts]float64
		seen, miss, variance := [parts]float64{1, now - 0.5, 1}, v.value, d.noise/v.precision
		for p, w := range seen {
			gain[p] = cov[p][0] + cov[p][1]*seen[1] + cov[p][2]
			miss, variance = miss-w*mean[p], variance+w*gain[p]
		}
		for p := range parts {
			mean[p] += gain[p] * miss / variance
			for q := range parts {
				cov[p][q] -= gain[p] * gain[q] / variance
			}
		}
		surprise += (math.Log(variance) + miss*miss/variance) / 2
	}
	mean[2] *= math.Exp((now - 1) / d.memory)
	return mean, surprise
}

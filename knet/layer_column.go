package knet

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// columnLayer sums the effects of single inputs, pairs and triples. It can only be
// the first layer. It sets the scores, and leaves what it found for a joint layer.
type columnLayer struct {
	record     Layer
	projection // 1 for each column that it reads
	model      *columns.Model
	link       link
	gain       float64
	scores     int // two classes have two scores, but the model has one output
}

// link turns the sums of effects into scores. Unless Unit is set, the score is the sum s.
// Otherwise the effects multiply: the target is exp(s) times its mean.
type link struct {
	// Unit is the target's mean over its standard deviation.
	Unit float64 `json:"unit,omitempty"`
	// Limit, if set, keeps an odd row's effects from adding up without bound. With a
	// Unit it is the highest sum, and otherwise the longest lead of one class over another.
	Limit float64 `json:"limit,omitempty"`
}

func (k link) limit(sums []float64) {
	switch {
	case k.Limit == 0:
	case k.Unit != 0:
		sums[0] = min(sums[0], k.Limit)
	case len(sums) == 1:
		sums[0] = max(-k.Limit, min(sums[0], k.Limit))
	default:
		floor := floats.Max(sums) - k.Limit
		for c, sum := range sums {
			sums[c] = max(sum, floor)
		}
		floats.AddConst(-floats.Sum(sums)/float64(len(sums)), sums)
	}
}

// apply returns the score, and its derivative in s.
func (k link) apply(s float64) (score, slope float64) {
	if k.Unit == 0 {
		return s, 1
	}
	slope = k.Unit * math.Exp(s)
	return slope - k.Unit, slope
}

// learned returns the number of values that l leaves for a joint layer: its sums,
// and then each input's own effect on each.
func (l *columnLayer) learned() int { return (1 + l.model.Inputs()) * l.model.Outputs() }

// learn stores those values for one raw row.
func (k link) learn(m *columns.Model, dst, row []float64, s *columns.Scratch) {
	outputs := m.Outputs()
	m.Eval(dst[:outputs], dense.Of(m.Inputs(), outputs, dst[outputs:]), row, s)
	k.limit(dst[:outputs])
}

func (l *columnLayer) forward(_ backend.Backend, s *signals) {
	kept := 1 // row of what is learned, which can be long
	if s.jointFollows {
		kept = s.raw.Rows
	}
	s.learned = dense.Resize(&s.learned.Data, kept, l.learned())
	for i := range s.raw.Rows {
		learned, scores := dense.Row(s.learned, i%kept), dense.Row(s.scores, i)
		l.link.learn(l.model, learned, dense.Row(s.raw, i), &s.columns)
		l.link.setScores(scores, learned[:l.model.Outputs()], l.gain)
	}
	s.output = s.scores
}

// setScores stores gain times the scores of one row's sums.
func (k link) setScores(scores, sums []float64, gain float64) {
	if len(sums) < len(scores) { // the log odds of two classes
		scores[0], scores[1] = -gain*sums[0]/2, gain*sums[0]/2
		return
	}
	for c, sum := range sums {
		score, _ := k.apply(sum)
		scores[c] = gain * score
	}
}

func (l *columnLayer) outputs() int             { return l.scores }
func (l *columnLayer) on(backend.Backend) layer { return l }
func (l *columnLayer) describe() Layer          { return l.record }

func (l *columnLayer) save(w *container.Writer) savedLayer {
	return savedLayer{
		Record: l.record, Diagonal: w.Vector(l.diagonal),
		Columns: l.model.Save(w), Link: l.link, Gain: l.gain,
	}
}

func (saved savedLayer) column(r *container.Reader, scores int) *columnLayer {
	return &columnLayer{
		record: saved.Record, projection: projection{diagonal: r.Vector(saved.Diagonal)},
		model: saved.Columns.Load(r), link: saved.Link, gain: saved.Gain, scores: scores,
	}
}

func (l *columnLayer) fits(at place) bool {
	for _, set := range l.record.Terms {
		for _, column := range set {
			if column < 0 || column >= at.columns {
				return false
			}
		}
	}
	return at.first && l.reads(at.columns) && l.model.Reads(at.columns) && l.model.Outputs() == freeScores(at.scores)
}

// freeScores returns how many of so many scores need to be learned. Only the
// difference between two classes' scores matters.
func freeScores(scores int) int {
	if scores == 2 {
		return 1
	}
	return scores
}

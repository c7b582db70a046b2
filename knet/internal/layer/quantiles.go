package layer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// Spread says how far each quantile lies from a network's answer. Its sides read the raw
// row, followed by that answer.
type Spread struct {
	Levels   []float64 // ascending
	LogScale Side
	Offsets  []Side // of each level, in units of the scale
}

// Predictions is [Network.Answers] or, if there are quantiles, the one that is nearest to the median.
func (n *Network) Predictions(be backend.Backend, x blas64.General, s *Signals) blas64.General {
	if n.Spread.Levels == nil {
		return n.Answers(be, x, s)
	}
	k := likelihood.NearestMedian(n.Spread.Levels)
	return dense.Slice(n.Quantiles(be, x, s), 0, x.Rows, k, k+1)
}

// Quantiles returns those of the raw rows x, held in s. They are sorted, so they never cross.
func (n *Network) Quantiles(be backend.Backend, x blas64.General, s *Signals) blas64.General {
	answers := n.Answers(be, x, s)
	all := dense.Resize(&s.quantiles, x.Rows, len(n.Spread.Levels))
	for i := range x.Rows {
		n.spread(dense.Row(all, i), 0, dense.Row(x, i), answers.Data[i], s)
	}
	return all
}

// spread stores a raw row's quantiles around its answer, from the given level on.
func (n *Network) spread(dst []float64, first int, row []float64, answer float64, s *Signals) {
	s.joined = append(append(s.joined[:0], row...), answer)
	to, _ := n.route(row)
	scale := n.Case(row).Stretch * math.Exp(to.Spread.LogScale.at(s.joined, s))
	for k := range dst {
		dst[k] = scale * to.Spread.Offsets[first+k].at(s.joined, s)
	}
	to.Output.Around(dst, answer)
}

// median returns the quantile that is nearest to it, unless they cross.
func (n *Network) median(row []float64, answer float64, s *Signals) float64 {
	var own [1]float64
	n.spread(own[:], likelihood.NearestMedian(n.Spread.Levels), row, answer, s)
	return own[0]
}

// Miss returns the error of an answer. Under a log link it is a share of that answer, so that
// a quantile rises whenever the answer does, and its spread with it.
func (o Output) Miss(target, answer float64) float64 {
	if o.Unit != 0 {
		return target/answer - 1
	}
	return target - answer
}

// Around turns quantiles of the [Output.Miss] of an answer into those of its target. They are
// sorted, and kept where an answer may be.
func (o Output) Around(quantiles []float64, answer float64) {
	slices.Sort(quantiles)
	for k, miss := range quantiles {
		if quantiles[k] = answer + miss; o.Unit != 0 {
			quantiles[k] = answer * (1 + miss)
		}
		if o.NeverNegative {
			quantiles[k] = max(quantiles[k], 0)
		}
	}
}

type savedSpread struct {
	Levels   []float64   `json:"levels"`
	LogScale savedSide   `json:"log_scale"`
	Offsets  []savedSide `json:"offsets"`
}

func (d *Spread) save(w *container.Writer) *savedSpread {
	if d.Levels == nil {
		return nil
	}
	saved := &savedSpread{Levels: d.Levels, LogScale: d.LogScale.save(w)}
	for _, offset := range d.Offsets {
		saved.Offsets = append(saved.Offsets, offset.save(w))
	}
	return saved
}

// load gives n its spread. What is wrong is left in r.
func (saved *savedSpread) load(r *container.Reader, n *Network) {
	d, columns := Spread{Levels: saved.Levels, LogScale: saved.LogScale.load(r)}, len(n.scaling.mean)+1
	ok := n.Classes == nil && len(d.Levels) > 0 && len(d.Levels) == len(saved.Offsets) && d.LogScale.reads(columns)
	for k, offset := range saved.Offsets {
		d.Offsets = append(d.Offsets, offset.load(r))
		ok = ok && d.Offsets[k].reads(columns)
	}
	r.Require(ok, "its quantiles do not agree")
	n.Spread = d
}

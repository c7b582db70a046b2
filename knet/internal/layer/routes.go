package layer

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

// Gate tells the kind of a raw row.
type Gate struct {
	// Period, if it is not empty, is that of the training rows in the column Time.
	Time   int             `json:"time,omitempty"`
	Period timeline.Period `json:"period,omitzero"`
	// Placeholders are times outside it that several training rows had, such as the year 9999. They ascend.
	Placeholders []float64 `json:"placeholders,omitempty"`
	// Group, if it has a width, is the category of the rows' groups.
	Group columns.Input `json:"group,omitzero"`
}

func (g *Gate) kind(row []float64) heldout.Kind {
	switch {
	case g.Group.Width > 0 && g.Group.Value(row) < 0:
		return heldout.NewGroup
	case g.Period.First < g.Period.Last && !g.Period.Contains(row[g.Time]):
		if _, met := slices.BinarySearch(g.Placeholders, row[g.Time]); !met {
			return heldout.Later
		}
	}
	return heldout.Familiar
}

// Routes let a network hand easier kinds of row to networks that were judged on such rows.
type Routes struct {
	Gate
	// Kind is what the network itself was judged on. It also takes any kind that has no other.
	Kind   heldout.Kind
	Others [heldout.Kinds]*Network
}

// route returns the network that answers a raw row, and the kind that it was judged on.
func (n *Network) route(row []float64) (*Network, heldout.Kind) {
	if kind := n.Routes.kind(row); n.Routes.Others[kind] != nil {
		return n.Routes.Others[kind], kind
	}
	return n, n.Routes.Kind
}

// between returns the networks that may answer a mixture of some raw rows.
func (n *Network) between(x blas64.General) (nets []*Network) {
	easiest, hardest := heldout.Kind(heldout.Kinds), heldout.Familiar
	for i := range x.Rows {
		kind := n.Routes.kind(dense.Row(x, i))
		easiest, hardest = min(easiest, kind), max(hardest, kind)
	}
	if hardest == heldout.NewGroup { // whose time may be of either kind
		easiest = heldout.Familiar
	}
	for _, other := range n.Routes.Others[easiest : hardest+1] {
		if to := cmp.Or(other, n); !slices.Contains(nets, to) {
			nets = append(nets, to)
		}
	}
	return nets
}

// Case returns how a raw row stands to the held-out rows.
func (n *Network) Case(row []float64) heldout.Case {
	to, kind := n.route(row)
	for _, l := range slices.Backward(to.Layers) { // the last form is the best
		if forecast, ok := l.(*Column); ok && forecast.Record.Kind == ColumnKind {
			return heldout.Case{Kind: kind, Stretch: forecast.Model.Stretch(row)}
		}
	}
	return heldout.Case{Kind: kind, Stretch: 1}
}

// Answers returns the probabilities, or the target, of the raw rows x, held in s.
func (n *Network) Answers(be backend.Backend, x blas64.General, s *Signals) blas64.General {
	if n.Routes.Others == [heldout.Kinds]*Network{} {
		return n.ownAnswers(be, x, s)
	}
	answers, others := dense.Resize(&s.answers, x.Rows, len(n.Output.Offset)), n.Routes.Others
	others[n.Routes.Kind], s.kinds = n, s.kinds[:0]
	for i := range x.Rows {
		_, kind := n.route(dense.Row(x, i))
		s.kinds = append(s.kinds, kind)
	}
	for kind, to := range others {
		s.routed = s.routed[:0]
		for i, own := range s.kinds {
			if int(own) == kind {
				s.routed = append(s.routed, i)
			}
		}
		if len(s.routed) == x.Rows {
			return to.ownAnswers(be, x, s)
		}
		if len(s.routed) == 0 {
			continue
		}
		part := dense.Resize(&s.part, len(s.routed), x.Cols)
		for k, i := range s.routed {
			copy(dense.Row(part, k), dense.Row(x, i))
		}
		own := to.ownAnswers(be, part, s)
		for k, i := range s.routed {
			copy(dense.Row(answers, i), dense.Row(own, k))
		}
	}
	return answers
}

type savedRoutes struct {
	Gate
	Kind   heldout.Kind                `json:"kind"`
	Others map[heldout.Kind]savedModel `json:"others,omitempty"`
}

func (r *Routes) save(w *container.Writer) *savedRoutes {
	if r.Kind == heldout.Familiar && r.Group.Width == 0 && r.Period == (timeline.Period{}) {
		return nil
	}
	saved := &savedRoutes{r.Gate, r.Kind, map[heldout.Kind]savedModel{}}
	for kind, other := range r.Others {
		if other != nil {
			saved.Others[heldout.Kind(kind)] = other.save(w)
		}
	}
	return saved
}

// load gives n its routes. What is wrong is left in r.
func (saved *savedRoutes) load(r *container.Reader, n *Network) {
	width, g := len(n.scaling.mean), saved.Group
	n.Routes = Routes{Gate: saved.Gate, Kind: saved.Kind}
	r.Require(saved.Time >= 0 && saved.Time < width && g.Column >= 0 && g.Width >= 0 && g.Column <= width-g.Width,
		"its time or group is not among its columns")
	for kind, other := range saved.Others {
		if r.Require(kind != saved.Kind && other.Routes == nil, "its networks are routed in a circle"); r.Err() != nil {
			return
		}
		o := other.load(r)
		r.Require(len(o.scaling.mean) == width && len(o.Output.Offset) == len(n.Output.Offset), "its networks do not agree")
		r.Require(slices.Equal(o.Spread.Levels, n.Spread.Levels), "its networks differ in their quantiles")
		n.Routes.Others[kind] = o
	}
}

// All returns n and the networks that it hands rows to.
func (n *Network) All() []*Network {
	return slices.DeleteFunc(append([]*Network{n}, n.Routes.Others[:]...), func(n *Network) bool { return n == nil })
}

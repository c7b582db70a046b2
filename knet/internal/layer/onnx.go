package layer

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// exported is a layer that can describe itself to ONNX, as every kind should.
type exported interface {
	// graph is forward, on expressions in place of numbers.
	graph(f *flow)
}

// flow is [Signals] in ONNX.
type flow struct{ raw, scaled, ranked, output, scores, learned onnx.Value }

// project returns a layer's input times its W.
func (f *flow) project(h *Head) onnx.Value {
	in := f.raw
	switch h.Input {
	case Scaled:
		in = f.scaled
	case Ranks:
		in = f.ranked
	case Learned:
		in = onnx.Join(f.ranked, f.learned)
	case Previous:
		in = f.output
	}
	return h.graphApply(in)
}

func (p Projection) graphApply(r onnx.Value) onnx.Value {
	if p.IsDiagonal() {
		return r.Pick(p.kept()).Mul(dense.Pick(p.Diagonal, p.kept()))
	}
	return r.Times(p.W)
}

// add adds a layer's own scores to those that it carries.
func (f *flow) add(h *Head, own onnx.Value) {
	if own.Cols < f.scores.Cols { // as in [addFree]
		own = own.Mul([]float64{-0.5, 0.5})
	}
	f.scores = f.scores.Mul(h.Carry).Add(own)
	f.output = f.scores
}

// Graph is [Network.Answers] in ONNX, or [Network.Quantiles] if n has any.
func (n *Network) Graph(x onnx.Value) onnx.Value {
	if n.Front != nil {
		return onnx.Refuse(len(n.Output.Offset), check.Inputf("a network of sparse rows cannot be exported to ONNX"))
	}
	all, routes := n.All(), make([]int, heldout.Kinds)
	for kind, other := range n.Routes.Others {
		routes[kind] = max(0, slices.Index(all, other))
	}
	which := n.Routes.graphKind(x).Take(onnx.Column(onnx.Int, routes))
	return x.Switch(which, len(all), func(k int, x onnx.Value) onnx.Value {
		if len(all) == 1 {
			return n.graphOwn(x)
		}
		return x.Blocks(math.MaxInt32, all[k].graphOwn) // which skips a network that has no rows
	})
}

func (g *Gate) graphKind(x onnx.Value) onnx.Value {
	kind := x.Fill(heldout.Familiar)
	if g.Period.First < g.Period.Last {
		t := x.Col(g.Time)
		outside := t.Less(g.Period.First).Or(t.Greater(g.Period.Last))
		kind = kind.Unless(outside.And(t.Index(g.Placeholders, -1).Less(0)), heldout.Later)
	}
	if g.Group.Width > 0 {
		kind = kind.Unless(columns.GraphValues(x, g.Group).Less(0), heldout.NewGroup)
	}
	return kind
}

// graphOwn answers by the network's own layers, whatever the kind of row.
func (n *Network) graphOwn(x onnx.Value) onnx.Value {
	f := &flow{raw: x, scaled: n.scaling.graph(x), scores: x.Fill(make([]float64, len(n.Output.Offset)))}
	if f.output = f.scaled; n.ranks.value.Rows > 0 {
		f.ranked = f.scaled.Interpolate(dense.Split(n.ranks.value), dense.Split(n.ranks.rank))
	}
	for _, l := range n.Layers {
		own, ok := l.(exported)
		if !ok {
			return onnx.Refuse(f.scores.Cols, check.Inputf("a layer of the kind %q cannot be exported to ONNX", l.About().Record.Kind))
		}
		own.graph(f)
	}
	answers := n.graphLink(f.scores)
	if n.Exposure != nil {
		answers = answers.Mul(x.Col(*n.Exposure))
	}
	if n.Spread.Levels != nil {
		return n.graphQuantiles(x, answers)
	}
	return answers
}

func (s scaling) graph(x onnx.Value) onnx.Value {
	if len(s.low) > 0 {
		x = x.Clip(s.low, s.high)
	}
	return x.Sub(s.mean).Mul(s.factor).Clip(-farthest, farthest)
}

// graphLink is [Output.Answer].
func (n *Network) graphLink(scores onnx.Value) onnx.Value {
	o := n.Output
	switch v := scores.Mul(o.Gain).Add(o.Offset); {
	case n.Classes != nil:
		return v.Softmax()
	case o.Unit != 0:
		return v.Exp().Min(o.Most).Mul(o.Unit)
	default:
		return o.graphFloor(v)
	}
}

func (o Output) graphFloor(v onnx.Value) onnx.Value {
	if o.NeverNegative {
		return v.Max(0)
	}
	return v
}

func (n *Network) graphQuantiles(x, answers onnx.Value) onnx.Value {
	row := onnx.Join(x, answers)
	scale := n.Spread.LogScale.graph(row).Exp()
	for _, l := range slices.Backward(n.Layers) { // as in [Network.Case]
		if forecast, ok := l.(*Column); ok && forecast.Record.Kind == ColumnKind {
			scale = scale.Mul(forecast.Model.GraphStretch(x))
			break
		}
	}
	if n.Output.Unit != 0 { // as in [Output.Around]
		scale = scale.Mul(answers)
	}
	var offsets []onnx.Value
	for _, offset := range n.Spread.Offsets {
		offsets = append(offsets, offset.graph(row))
	}
	return n.Output.graphFloor(answers.Add(scale.Mul(onnx.Join(offsets...))).Sorted())
}

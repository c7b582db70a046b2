package layer

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

func (l *Landmark) graph(f *flow) {
	var kernel kernelmat.Vector = kernelmat.Gaussian{Sigma: l.Record.Sigma}
	if Activation(l.Record.Kernel) == Matern32 {
		kernel = kernelmat.Matern32{Sigma: l.Record.Sigma}
	}
	own := f.project(&l.Head).Blocks(onnx.RowsFor(l.Landmarks.Rows), func(p onnx.Value) onnx.Value {
		return kernelmat.ONNX(kernel, p, l.Landmarks).Times(l.Coef)
	})
	if l.Link.Unit != 0 {
		own = own.Mul(l.Link.graphSlope(f.learned))
	}
	f.add(&l.Head, own)
}

func (l *Fourier) graph(f *flow) {
	phases := append([]float64(nil), l.Phase...)
	floats.AddConst(math.Pi/2, phases) // ONNX Runtime has no cosine in double precision
	f.output = f.project(&l.Head).Times(l.Omega).Add(phases).Sin().Mul(math.Sqrt(2 / float64(len(phases))))
	if len(l.Bias) > 0 {
		f.scores = f.output.Times(l.Coef).Add(l.Bias)
	}
}

func (l *Experts) graph(f *flow) {
	codes := l.Codebook.graph(f.raw)
	var parts []onnx.Value
	if diagonal := (Projection{Diagonal: l.Stretches}); diagonal.Width() > 0 {
		parts = append(parts, diagonal.graphApply(codes))
	}
	if l.Mix.Cols > 0 {
		parts = append(parts, codes.Times(l.Mix))
	}
	points, be := onnx.Join(parts...), backend_pure.New().WithThreads(1)
	nearest := points.SquaredDistances(l.Centres).ArgMin()
	own := onnx.Join(codes, points).Switch(nearest, len(l.Each), func(k int, rows onnx.Value) onnx.Value {
		e := &l.Each[k]
		members := l.Points(be, l.Codebook.Gather(l.Places, e.Members), new([]float64))
		return rows.Blocks(onnx.RowsFor(members.Rows), func(rows onnx.Value) onnx.Value {
			r := rows.Slice(codes.Cols, rows.Cols).SquaredDistances(members).Sqrt()
			kernel := r.Mul(l.Profile[2]).Add(l.Profile[1]).Mul(r).Add(l.Profile[0]).Mul(r.Mul(-1).Exp())
			return kernel.Times(e.Coef).Add(rows.Slice(0, codes.Cols).Times(e.Linear)).Add(e.Bias.Data)
		})
	})
	if l.Link.Unit != 0 {
		own = l.Link.graphSlope(own.Min(l.Link.Limit)).Sub(l.Link.Unit).Mul(l.Gain)
	}
	f.add(&l.Head, own)
}

// graph returns the codes of raw rows.
func (b Codebook) graph(raw onnx.Value) onnx.Value {
	var parts []onnx.Value
	var numbers Codebook
	var ofCategories, ofNumbers []int // the places of their codes
	for i, c := range b {
		at := len(ofCategories) + len(ofNumbers)
		if !c.Input.Category {
			numbers, ofNumbers = append(numbers, c), append(ofNumbers, dense.Span(at, at+c.Table.Cols)...)
			continue
		}
		table := dense.New(len(c.Values), c.Table.Cols)
		for level, v := range c.Values {
			b[i:i+1].Expand(dense.Row(table, level), []float32{c.Place(v)})
		}
		parts = append(parts, columns.GraphValues(raw, c.Input).Index(c.Levels, len(c.Levels)).Take(onnx.Matrix(table)))
		ofCategories = append(ofCategories, dense.Span(at, at+c.Table.Cols)...)
	}
	if numbers != nil {
		parts = append(parts, numbers.graphNumbers(raw))
	}
	return onnx.Join(parts...).Put(append(ofCategories, ofNumbers...))
}

// graphNumbers is graph for a codebook that has no categories.
func (b Codebook) graphNumbers(raw onnx.Value) onnx.Value {
	var inputs, coders []int
	var knots, codes [][]float64
	for i, c := range b {
		inputs, knots = append(inputs, c.Input.Column), append(knots, c.Knots)
		for _, code := range dense.Split(dense.Transpose(c.Table)) {
			coders, codes = append(coders, i), append(codes, code)
		}
	}
	return raw.Pick(inputs).Place(knots).As(onnx.Float32).As(onnx.Double).Pick(coders).Between(codes)
}

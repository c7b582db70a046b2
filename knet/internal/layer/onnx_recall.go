package layer

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

func (l *Recall) graph(f *flow) {
	bits, h := graphBits(f.raw.Pick(l.kept())).Add(1), onnx.Row(onnx.Int, 0)
	for j := range bits.Cols { // as in [Recall.Key]
		h = h.Add(bits.Col(j)).Mul(uint64(0x9e3779b97f4a7c15))
		h = h.Xor(h.ShiftRight(32))
	}
	effects := dense.New(len(l.Keys)+1, l.Effects.Cols) // the last row is for any other key
	dense.Copy(dense.Rows(effects, 0, len(l.Keys)), l.Effects)
	f.add(&l.Head, h.ShiftRight(11).As(onnx.Double).Index(l.Keys, len(l.Keys)).Take(onnx.Matrix(effects)))
}

// graphBits is [math.Float32bits], for which ONNX has no operator. From one power of two
// to the next, the bits count on evenly.
func graphBits(x onnx.Value) onnx.Value {
	const fractionBits, exponents = 23, 256
	var powers, bits []float64
	for e := range exponents {
		powers, bits = append(powers, math.Ldexp(float64(min(e, 1)), e-127)), append(bits, float64(e<<fractionBits))
	}
	rounded := x.As(onnx.Float32).As(onnx.Double)
	size := rounded.Abs().Min(powers[exponents-1]).Interpolate(slices.Repeat([][]float64{powers}, x.Cols), slices.Repeat([][]float64{bits}, x.Cols))
	return size.Add(rounded.Less(0).As(onnx.Double).Mul(float64(1 << 31))).As(onnx.Int)
}

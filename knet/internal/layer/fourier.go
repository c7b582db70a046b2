package layer

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Fourier is the layer of the published method. It projects the output r of
// the layer before, and gives m random Fourier features, √(2/m)·cos(r·W·Ω + phase).
type Fourier struct {
	Head
	Omega blas64.General // width × m, already divided by σ
	Phase []float64

	// The last layer sets the scores to features·coef + bias.
	Coef blas64.General
	Bias []float64
}

func (l *Fourier) forward(be backend.Backend, s *Signals) {
	p := s.project(be, &l.Head)
	s.output = dense.Resize(&s.features, p.Rows, l.Outputs())
	l.Features(be, s.output, p)
	if len(l.Bias) > 0 {
		for i := range p.Rows {
			copy(dense.Row(s.scores, i), l.Bias)
		}
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, s.output, l.Coef, 1, s.scores)
	}
}

// Features stores in dst the features of the projected rows p.
func (l *Fourier) Features(be backend.Backend, dst, p blas64.General) {
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, p, l.Omega, 0, dst)
	scale := math.Sqrt(2 / float64(dst.Cols))
	for i := range dst.Rows {
		simd.CosShifted(dense.Row(dst, i), l.Phase, scale)
	}
}

func (l *Fourier) Outputs() int             { return len(l.Phase) }
func (l *Fourier) on(backend.Backend) Layer { return l }

func (l *Fourier) save(w *container.Writer) savedLayer {
	return savedLayer{
		Record: l.Record, W: w.Matrix(l.W),
		Omega: w.Matrix(l.Omega), Phase: w.Vector(l.Phase),
		Coef: w.Matrix(l.Coef), Bias: w.Vector(l.Bias),
	}
}

func loadFourier(saved savedLayer, r *container.Reader, _ int) Layer {
	return &Fourier{
		Head:  saved.head(r, Previous),
		Omega: r.Matrix(saved.Omega), Phase: r.Vector(saved.Phase),
		Coef: r.Matrix(saved.Coef), Bias: r.Vector(saved.Bias),
	}
}

func (l *Fourier) fits(at place) bool {
	scores := hasShape(l.Coef, l.Outputs(), at.scores) && len(l.Bias) == at.scores
	return l.reads(at.previous) && hasShape(l.Omega, l.Width(), l.Outputs()) &&
		(scores || !at.last && len(l.Bias) == 0)
}

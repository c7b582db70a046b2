package kernelnet

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/front/insight"
)

// learnKit learns what explanations and novelty need of the encoded rows x, and returns their view.
// That takes longer than a small SVM or ridge does, so for those it is put off until [Model.withKit].
func (m *Model) learnKit(x mat.Matrix, weights []float64, o *Options) (view *mat.Dense) {
	const mostKeptCells = 1 << 17
	encoder, time, seed, be := m.Encoder(), m.time, o.Seed, o.Backend
	view, isDense := x.(*mat.Dense)
	if !isDense || m.method == KNet || m.method == KNetPaper || len(view.RawMatrix().Data) > mostKeptCells {
		m.kit, view = insight.Learn(encoder, x, weights, time, seed, be)
		return view
	}
	m.laterKit = sync.OnceValue(func() insight.Kit {
		kit, _ := insight.Learn(encoder, x, weights, time, seed, be)
		return kit
	})
	return view
}

// withKit returns m with the whole of its kit.
func (m *Model) withKit() *Model {
	if m.laterKit == nil {
		return m
	}
	c := *m
	c.kit, c.laterKit = m.laterKit(), nil
	c.kit.Intervals = m.kit.Intervals
	return &c
}

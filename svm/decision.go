package svm

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/support"
)

// Summary describes a fit. Of a model read by [ReadLIBSVM], only SupportVectors
// is known, and Converged is true.
type Summary struct {
	// C and Epsilon are the values used, whether given or chosen.
	C       float64 `json:"c"`
	Epsilon float64 `json:"epsilon"`

	// Nu is zero unless the model is from [FitOneClass].
	Nu float64 `json:"nu,omitempty"`

	SupportVectors int `json:"support_vectors"`

	// Iterations and Objective, the minimum of the dual, are sums over the pairs
	// of classes.
	Iterations int     `json:"iterations"`
	Objective  float64 `json:"objective"`

	// Gap is the largest violation of the KKT conditions that is left in any pair of
	// classes. In regression it is in the target's units.
	Gap float64 `json:"kkt_gap,omitempty"`

	// Converged is false if the solver stopped at [Options.MaxIterations], which
	// usually means unscaled columns or too large a C.
	Converged bool `json:"converged"`

	// Indefinite is true if the solver found that the kernel is not positive
	// semidefinite on this data. The solution may then be a local one.
	Indefinite bool `json:"indefinite"`
}

// decider is a model apart from its samples: it turns kernel values against the
// support vectors into predictions. Regression has one class.
type decider struct {
	classes []int // sorted; nil in regression
	starts  []int // class c has support vectors starts[c] to starts[c+1]-1

	// coef has a column for each support vector, and a row for each class that
	// it is set against: see rivalRow. So a kernel value serves all pairs.
	coef       blas64.General
	intercepts []float64 // by pair
	sigmoids   []sigmoid // by pair; nil without probabilities

	// precedence lists the classes in the order in which they win a tied vote.
	// Nil means the sorted order; an imported model keeps that of its file.
	precedence []int

	summary Summary
}

// rivalRow is the row of coef in which class own holds its weights against rival.
func rivalRow(own, rival int) int {
	if rival > own {
		return rival - 1
	}
	return rival
}

func (m *decider) rivals() int { return max(1, len(m.classes)-1) }

func (m *decider) pairs() int { return m.rivals() * (m.rivals() + 1) / 2 }

// terms yields, for each pair of classes in turn, its support vectors and their
// coefficients, in slices that it then reuses.
func (m *decider) terms() iter.Seq2[[]int, []float64] {
	return func(yield func([]int, []float64) bool) {
		var vectors []int
		var coefficients []float64
		add := func(own, rival int) {
			for i := m.starts[own]; i < m.starts[own+1]; i++ {
				if a := dense.Row(m.coef, rivalRow(own, rival))[i]; a != 0 {
					vectors, coefficients = append(vectors, i), append(coefficients, a)
				}
			}
		}
		for first := range len(m.starts) - 1 {
			for second := first + 1; second <= m.rivals(); second++ {
				vectors, coefficients = vectors[:0], coefficients[:0]
				if add(first, second); m.classes != nil {
					add(second, first)
				}
				if !yield(vectors, coefficients) {
					return
				}
			}
		}
	}
}

// Classes returns the sorted labels, or nil for a regression.
func (m *decider) Classes() []int { return slices.Clone(m.classes) }

// HasProbabilities reports whether the model was fitted with [Options.Probability].
func (m *decider) HasProbabilities() bool { return m.sigmoids != nil }

// Summary describes the fit.
func (m *decider) Summary() Summary { return m.summary }

// output is a kind of prediction.
type output int

const (
	wantDecisions output = iota
	wantLabels
	wantProbabilities
	wantNumbers
)

// gives checks that the model can make a kind of prediction.
func (m *decider) gives(want output) error {
	switch {
	case m.starts == nil:
		return check.ErrEmptyModel
	case want == wantNumbers && m.classes != nil:
		return check.Optionf("the model is a classifier; call Classify")
	case (want == wantLabels || want == wantProbabilities) && m.classes == nil:
		return check.Optionf("the model is a regression; call Predict")
	case want == wantProbabilities && m.sigmoids == nil:
		return check.Optionf("the SVM was fitted without probabilities; refit with the probability option")
	}
	return nil
}

// workspace is the memory with which one goroutine predicts.
type workspace struct{ kernel, sums, decisions, scores, coupling []float64 }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// each passes the decision values of every row to visit, concurrently.
func (m *decider) each(ctx context.Context, q support.Query, want output,
	visit func(int, []float64, *workspace)) error {
	if err := cmp.Or(m.gives(want), q.Err); err != nil {
		return err
	}
	tileCols := fastTileCols
	if q.Slow {
		tileCols = slowTileCols
	}
	width := m.rivals() * (len(m.starts) - 1)
	height := max(1, min(tileRows, tileRows*fastTileCols/width))
	single := q.Backend.WithThreads(1)
	return parallel.Try(ctx, q.Backend.Threads(), (q.Rows+height-1)/height, func(_, block int) error {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		top := block * height
		sums := dense.Resize(&w.sums, min(height, q.Rows-top), width)
		clear(sums.Data)
		for lo := 0; lo < m.coef.Cols; lo += tileCols {
			if err := ctx.Err(); err != nil {
				return err
			}
			tile := dense.Resize(&w.kernel, sums.Rows, min(tileCols, m.coef.Cols-lo))
			q.Block(tile, top, lo)
			m.accumulate(sums, tile, lo, single)
		}
		for i := range sums.Rows {
			decisions, err := m.decide(dense.Row(sums, i), top+i, w)
			if err != nil {
				return err
			}
			visit(top+i, decisions, w)
		}
		return nil
	})
}

// accumulate adds a tile of kernel values, against the support vectors from the
// given one on, to each sample's sums by class and rival.
func (m *decider) accumulate(sums, tile blas64.General, from int, be backend.Backend) {
	const minForGemm = 4
	rivals := m.rivals()
	for c := range len(m.starts) - 1 {
		lo, hi := max(from, m.starts[c]), min(from+tile.Cols, m.starts[c+1])
		if lo >= hi {
			continue
		}
		values := dense.Slice(tile, 0, tile.Rows, lo-from, hi-from)
		coef := dense.Slice(m.coef, 0, rivals, lo, hi)
		out := dense.Slice(sums, 0, sums.Rows, c*rivals, (c+1)*rivals)
		if min(rivals, tile.Rows) >= minForGemm {
			be.Gemm(blas.NoTrans, blas.Trans, 1, values, coef, 1, out)
			continue
		}
		for i := range out.Rows {
			for r := range rivals {
				dense.Row(out, i)[r] += simd.Dot(dense.Row(values, i), dense.Row(coef, r))
			}
		}
	}
}

// decide joins one sample's sums into a decision value for each pair.
func (m *decider) decide(sums []float64, row int, w *workspace) ([]float64, error) {
	w.decisions = append(w.decisions[:0], m.intercepts...)
	if m.classes == nil {
		w.decisions[0] += sums[0]
	}
	rivals, pair := m.rivals(), 0
	for a := range m.classes {
		for b := a + 1; b < len(m.classes); b++ {
			w.decisions[pair] += sums[a*rivals+b-1] + sums[b*rivals+a]
			pair++
		}
	}
	if !check.IsFinite(simd.Sum(w.decisions)) {
		return nil, check.Inputf("the kernel overflows on row %d; scale it as the training rows were", row+1)
	}
	return w.decisions, nil
}

// label returns the most probable class or, without probabilities, the winner of
// the vote. It overwrites the decisions.
func (m *decider) label(decisions []float64, w *workspace) int {
	scores := dense.Resize(&w.scores, 1, len(m.classes)).Data
	if m.sigmoids != nil {
		m.probabilities(scores, decisions, w)
		return m.classes[floats.MaxIdx(scores)]
	}
	clear(scores)
	for a := range scores {
		for b := a + 1; b < len(scores); b++ {
			if decisions[0] > 0 {
				scores[a]++
			} else {
				scores[b]++
			}
			decisions = decisions[1:]
		}
	}
	for rank, c := range m.precedence {
		scores[c] -= float64(rank) / float64(len(scores)) // less than one vote
	}
	return m.classes[floats.MaxIdx(scores)]
}

// probabilities fills dst, and overwrites the decisions.
func (m *decider) probabilities(dst, decisions []float64, w *workspace) {
	for pair, f := range decisions {
		decisions[pair] = m.sigmoids[pair].at(f)
	}
	couple(dst, decisions, dense.Resize(&w.coupling, len(dst), len(dst)).Data)
}

func (m *decider) allLabels(ctx context.Context, q support.Query) ([]int, error) {
	labels := make([]int, q.Rows)
	err := m.each(ctx, q, wantLabels, func(row int, decisions []float64, w *workspace) {
		labels[row] = m.label(decisions, w)
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// table returns a row of probabilities, or else of decision values, for each sample.
func (m *decider) table(ctx context.Context, q support.Query, want output) (*mat.Dense, error) {
	width := len(m.intercepts)
	fill := func(dst, decisions []float64, _ *workspace) { copy(dst, decisions) }
	if want == wantProbabilities {
		width, fill = len(m.classes), m.probabilities
	}
	out := dense.New(q.Rows, width)
	err := m.each(ctx, q, want, func(row int, decisions []float64, w *workspace) {
		fill(dense.Row(out, row), decisions, w)
	})
	if err != nil {
		return nil, err
	}
	return dense.Mat(out), nil
}

func (m *decider) allNumbers(ctx context.Context, q support.Query) ([]float64, error) {
	d, err := m.table(ctx, q, wantNumbers)
	if err != nil {
		return nil, err
	}
	return d.RawMatrix().Data, nil
}

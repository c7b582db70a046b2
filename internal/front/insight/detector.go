package insight

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/novelty"
	"github.com/kernelnet/kernelnet/svm"
)

// A Detector is a conformal test of whether a row is like the training rows. It scores
// a row by its distance from cells of them, or else by a one-class SVM.
type Detector struct {
	space *space
	cells *novelty.Cells
	// Machine is nil unless it gives the scores.
	Machine     *svm.Model
	calibration novelty.Calibration
}

// A Size bounds a detector, and with it the time of a fit and of a test.
type Size struct {
	rows, scores   int // that make the cells, and that calibrate them
	cells, numbers int // and the numbers in their means
	// Below plenty of rows, each of so many folds is held out in turn. From there on, one part is for good.
	folds, plenty int
}

var (
	// Small is for a model whose work is to predict a label.
	Small = Size{rows: 1500, scores: 2000, cells: 384, numbers: 1 << 13, folds: 5, plenty: 1000}
	// Large is for one that has no other work.
	Large = Size{rows: 30_000, scores: 2000, cells: 6000, numbers: 1 << 18, folds: 10, plenty: 10_000}
)

// LearnDetector takes the [Kit.View] of the training rows. The time names an input, or none.
func LearnDetector(ctx context.Context, e *dataset.Encoder, view *mat.Dense, time string, size Size, from uint64, be backend.Backend) (
	*Detector, error,
) {
	const leastCells, sampledShare = 32, 64 // the sample holds at most so many times the numbers of the means
	inputs, all := viewInputs(e), view.RawMatrix()
	rows := min(size.rows+size.scores, max(leastRows, sampledShare*size.numbers/all.Cols))
	sample := dense.Gather(all, seed.Sample(seed.Stream(from, all.Rows, 2), all.Rows, rows))
	d := &Detector{space: learnSpace(inputs, all, sample, clocks(inputs, sample, time))}
	points := d.space.points(sample, 1)
	most := min(size.cells, max(leastCells, size.numbers/points.Cols))
	fold, wanted := (points.Rows+size.folds-1)/size.folds, size.scores
	if points.Rows >= size.plenty {
		fold = min(size.scores, max(points.Rows/2, points.Rows-size.rows))
		wanted = fold
	}
	var err error
	d.calibration, err = novelty.Calibrate(points, fold, wanted, func(others, fold blas64.General) (_ []float64, err error) {
		if d.cells, err = novelty.Gather(ctx, others, most, be); err != nil {
			return nil, err
		}
		return d.cells.Scores(ctx, fold, be)
	})
	if err == nil && points.Rows < size.plenty {
		d.cells, err = novelty.Gather(ctx, points, most, be)
	}
	return d, err
}

// LearnMachine fits a one-class SVM to all the rows, and others like it to calibrate it.
func LearnMachine(ctx context.Context, x *mat.Dense, nu float64, o svm.Options) (*Detector, error) {
	const folds = 5
	m, err := svm.FitOneClass(ctx, x, nu, &o)
	if err != nil {
		return nil, err
	}
	d, n := &Detector{Machine: m}, x.RawMatrix().Rows
	o.Kernel = m.Kernel()
	shuffled := dense.Gather(x.RawMatrix(), seed.Stream(o.Seed, n).Perm(n))
	d.calibration, err = novelty.Calibrate(shuffled, min((n+folds-1)/folds, Large.scores), Large.scores,
		func(others, fold blas64.General) ([]float64, error) {
			m, err := svm.FitOneClass(ctx, dense.Mat(others), nu, &o)
			if err != nil {
				return nil, err
			}
			// Where the decisions are 0, ν of the rows lie outside, whatever their number.
			scores, err := m.Predict(ctx, dense.Mat(fold))
			floats.Scale(-float64(n)/float64(others.Rows), scores)
			return scores, err
		})
	return d, err
}

// Scores says how odd each row of a view is.
func (d *Detector) Scores(ctx context.Context, view *mat.Dense, be backend.Backend) ([]float64, error) {
	if d.Machine == nil {
		return d.cells.Scores(ctx, d.space.points(view.RawMatrix(), 0), auto.Or(be))
	}
	scores, err := d.Machine.WithBackend(be).Predict(ctx, view)
	floats.Scale(-1, scores)
	return scores, err
}

// POfScore returns the p-value of a score.
func (d *Detector) POfScore(score float64) float64 { return d.calibration.P(score) }

// P returns the p-value of one row of a view. It is NaN if a kernel overflows.
func (d *Detector) P(row []float64) float64 {
	if d.Machine == nil {
		return d.POfScore(d.cells.Score(d.space.points(dense.Of(1, len(row), row), 0).Data))
	}
	decision, err := d.Machine.PredictRow(row)
	if err != nil {
		return math.NaN()
	}
	return d.POfScore(-decision)
}

// Counts returns the number of cells, and of held-out scores.
func (d *Detector) Counts() (cells, scores int) {
	if d.cells != nil {
		cells = d.cells.Means.Rows
	}
	return cells, len(d.calibration)
}

type savedDetector struct {
	Centres   container.Matrix `json:"centres,omitzero"`
	Scales    container.Matrix `json:"scales,omitzero"`
	Counts    container.Blob   `json:"counts,omitzero"`
	Stretch   container.Matrix `json:"stretch,omitzero"`
	Means     container.Matrix `json:"means,omitzero"`
	Sizes     container.Matrix `json:"sizes,omitzero"`
	Variances container.Matrix `json:"variances,omitzero"`
	Scores    container.Matrix `json:"scores"`
}

// save leaves out any machine, which is saved as the model's estimator.
func (d *Detector) save(w *container.Writer) *savedDetector {
	s := &savedDetector{Scores: w.Vector(d.calibration)}
	if d.Machine == nil {
		s.Centres, s.Scales, s.Counts = w.Vector(d.space.centres), w.Vector(d.space.scales), w.Blob(d.space.counts)
		s.Stretch = w.Vector(d.cells.Stretch)
		s.Means, s.Sizes, s.Variances = w.Matrix(d.cells.Means), w.Vector(d.cells.Sizes), w.Vector(d.cells.Variances)
	}
	return s
}

func (s *savedDetector) load(r *container.Reader, inputs []dataset.Input, hasMachine bool) *Detector {
	d := &Detector{calibration: r.Vector(s.Scores)}
	if r.Require(slices.IsSorted(d.calibration), "its novelty test is out of order"); hasMachine {
		return d
	}
	d.space = &space{inputs, r.Vector(s.Centres), r.Vector(s.Scales), slices.Clone(r.Blob(s.Counts))}
	stretch, means, sizes, variances := r.Vector(s.Stretch), r.Matrix(s.Means), r.Vector(s.Sizes), r.Vector(s.Variances)
	width, levels := d.space.shape()
	r.Require(len(d.space.centres) == viewWidth(inputs) && len(d.space.scales) == viewWidth(inputs) &&
		len(d.space.counts) == levels && means.Cols == width && len(stretch) == width, "its novelty test and its encoder differ in their columns")
	r.Require(means.Rows > 0 && len(sizes) == means.Rows && len(variances) == means.Rows &&
		floats.Min(sizes) >= 1 && floats.Min(variances) >= 0, "the cells of its novelty test have the wrong shape")
	if r.Err() == nil {
		d.cells = novelty.New(stretch, means, sizes, variances)
	}
	return d
}

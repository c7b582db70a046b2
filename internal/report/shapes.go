package report

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

const (
	maxShapes     = 6
	shapeRows     = 64 // that a shape is averaged over
	shapePoints   = 24
	shapeLevels   = 8
	mostScrambled = 100 // columns whose importance is measured here, at shapeRows·2 predictions each
)

// shape is a column's partial dependence: the mean prediction when every row is given
// each of some values in it.
type shape struct {
	column  string
	promise string    // if the column is constrained
	x       []float64 // nil for categories
	dated   bool      // x is in seconds since 1970
	levels  []string
	means   *mat.Dense // a row for each value, and a column for each class
}

// probe predicts altered copies of some training rows.
type probe struct {
	model   *kernelnet.Model
	columns []dataset.Column // the inputs, on the sample
	reading dataset.Reading
}

// outputs returns the numbers or the probabilities of the given rows of the sample,
// with the cells of input k taken from other rows.
func (p probe) outputs(ctx context.Context, rows []int, k int, others []int) (*mat.Dense, error) {
	columns := make([]dataset.Column, len(p.columns))
	for j, c := range p.columns {
		from := rows
		if j == k {
			from = others
		}
		columns[j] = dataset.Column{Name: c.Name, Numbers: dense.Pick(c.Numbers, from), Texts: dense.Pick(c.Texts, from)}
	}
	t, err := dataset.New(columns...)
	if err != nil {
		return nil, err
	}
	out, err := p.model.Predict(ctx, t.WithReading(p.reading), nil)
	switch {
	case err != nil:
		return nil, err
	case out.Values != nil:
		return mat.NewDense(len(rows), 1, out.Values), nil
	case out.Probabilities != nil:
		return out.Probabilities, nil
	}
	votes := mat.NewDense(len(rows), len(out.Classes), nil)
	for row, label := range out.Labels {
		votes.Set(row, label, 1)
	}
	return votes, nil
}

// learnShapes takes a sample of the training rows in random order. It also measures
// the importances, if the method has none of its own.
func (page *Page) learnShapes(ctx context.Context, m *kernelnet.Model, sample *dataset.Table) (err error) {
	p, inputs := probe{model: m, reading: sample.Reading()}, m.Encoder().Inputs()
	for _, in := range inputs {
		column, err := sample.Column(in.Name)
		if err != nil {
			return err
		}
		p.columns = append(p.columns, column)
	}
	if page.Weights == nil && len(inputs) <= mostScrambled {
		if page.Weights, err = p.importances(ctx, min(sample.Len(), 2*shapeRows)); err != nil {
			return err
		}
	}
	page.classes = m.Classes()
	summary, promises := m.Summary(), map[string]string{}
	for _, name := range summary.Increasing {
		promises[name] = " (increasing)"
	}
	for _, name := range summary.Decreasing {
		promises[name] = " (decreasing)"
	}
	for rank, w := range page.Weights {
		if promises[w.Column] == "" && (rank >= maxShapes || w.Share <= 0) {
			continue
		}
		k := slices.IndexFunc(inputs, func(in dataset.Input) bool { return in.Name == w.Column })
		s, values := gridOf(p.columns[k], inputs[k], sample)
		if s.promise = promises[w.Column]; len(values) < 2 {
			continue
		}
		if s.means, err = p.dependence(ctx, k, values, min(sample.Len(), shapeRows)); err != nil {
			return err
		}
		page.shapes = append(page.shapes, s)
	}
	return nil
}

// importances shares out how far the predictions of n rows move when one input is scrambled.
func (p probe) importances(ctx context.Context, n int) (weights []kernelnet.Weight, err error) {
	rows := dense.Span(0, n)
	plain, err := p.outputs(ctx, rows, -1, nil)
	if err != nil {
		return nil, err
	}
	total := math.SmallestNonzeroFloat64
	for k, c := range p.columns {
		moved, err := p.outputs(ctx, rows, k, append(dense.Span(1, n), 0))
		if err != nil {
			return nil, err
		}
		distance := floats.Distance(moved.RawMatrix().Data, plain.RawMatrix().Data, 1)
		weights = append(weights, kernelnet.Weight{Column: c.Name, Share: distance})
		total += distance
	}
	for k := range weights {
		weights[k].Share /= total
	}
	slices.SortStableFunc(weights, func(a, b kernelnet.Weight) int { return cmp.Compare(b.Share, a.Share) })
	return weights, nil
}

// gridOf chooses the values at which to draw a column, as rows that hold them: its
// commonest categories, or its quantiles.
func gridOf(c dataset.Column, in dataset.Input, sample *dataset.Table) (s shape, rows []int) {
	n := sample.Len()
	s.column, s.dated = c.Name, in.Kind == dataset.Date
	if in.Kind == dataset.Text || in.Kind == dataset.Sparse {
		return s, nil
	}
	if in.Categories != nil {
		first, counts := map[string]int{}, make([]float64, n)
		for row := range n {
			if _, ok := first[c.Text(row)]; !ok {
				first[c.Text(row)] = row
			}
			counts[first[c.Text(row)]]++
		}
		rows = commonest(counts, shapeLevels)
		slices.SortFunc(rows, func(i, j int) int {
			return cmp.Or(cmp.Compare(c.Number(i), c.Number(j)), cmp.Compare(c.Text(i), c.Text(j)))
		})
		for _, row := range rows {
			s.levels = append(s.levels, cmp.Or(c.Text(row), "(blank)"))
		}
		return s, rows
	}
	values, err := keys.Times(sample, c.Name)
	present := dense.Where(len(values), func(row int) bool { return !math.IsNaN(values[row]) })
	if values = dense.Pick(values, present); err != nil || len(values) == 0 { // such as times of day, which have no axis here
		return s, nil
	}
	order := make([]int, len(values))
	floats.Argsort(values, order)
	for k := range shapePoints {
		if i := (2*k + 1) * len(values) / (2 * shapePoints); k == 0 || values[i] > s.x[len(s.x)-1] {
			s.x, rows = append(s.x, values[i]), append(rows, present[order[i]])
		}
	}
	return s, rows
}

// dependence averages the outputs of n rows with input k set to that of each of the given rows.
func (p probe) dependence(ctx context.Context, k int, values []int, n int) (*mat.Dense, error) {
	var means [][]float64
	for _, value := range values {
		out, err := p.outputs(ctx, dense.Span(0, n), k, slices.Repeat([]int{value}, n))
		if err != nil {
			return nil, err
		}
		means = append(means, dense.ColumnMeans(out.RawMatrix()))
	}
	return dense.Mat(dense.Stack(means)), nil
}

// addShapes draws the shapes on one scale, once the positive class is known.
func (page *Page) addShapes() {
	shown := dense.Span(0, min(max(1, len(page.classes)), maxCurves))
	positive := slices.Index(page.classes, page.Metrics.Positive)
	switch {
	case page.classes == nil:
		page.ShapesOf = "prediction"
	case positive >= 0:
		shown, page.ShapesOf = []int{positive}, "chance of "+cell.Quote(page.Metrics.Positive)
	default:
		page.ShapesOf, page.ShapesLegend = "chance of each class", dense.Pick(page.classes, shown)
	}
	var scales []*plot.Axis
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range page.shapes {
		p := New("", "", "")
		scale := &p.Y
		for i, class := range shown {
			means := mat.Col(nil, class, s.means)
			low, high = min(low, slices.Min(means)), max(high, slices.Max(means))
			if s.x != nil {
				addDottedLine(p, s.x, means, Color(i))
				continue
			}
			places := floats.Span(make([]float64, len(means)), float64(len(means)-1), 0)
			p.Add(&plotter.Scatter{XYs: pairs(means, places), GlyphStyle: classStyle(i, 3.5)})
		}
		if s.dated {
			p.X.Tick.Marker = dateTicks(s.x[0], s.x[len(s.x)-1])
		}
		if s.x == nil {
			scale = &p.X
			nameRows(p, s.levels, 22)
		}
		scales, page.Shapes = append(scales, scale), append(page.Shapes, Chart{Title: s.column + s.promise, Plot: p})
	}
	for _, scale := range scales {
		scale.Min, scale.Max = low, high
		pad(scale, 0.05, 0.05)
	}
}

package estimator

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// oneVsRest classifies by regressing on +1 for a class and −1 for the others.
// Of two classes only the second has a regression; the first scores 0.
type oneVsRest []Estimator

const oneVsRestKind = "one-vs-rest"

type savedOneVsRest struct {
	Regressions []container.Blob `json:"regressions"`
}

// forClasses returns the method that classifies with a method that regresses.
func forClasses(regress Method) Method {
	return Method{
		Fit:  func(ctx context.Context, p *Problem) (Estimator, error) { return fitOneVsRest(ctx, regress, *p) },
		Load: func(data []byte) (Estimator, error) { return loadOneVsRest(regress, data) },
	}
}

func fitOneVsRest(ctx context.Context, regress Method, p Problem) (Estimator, error) {
	classes := dense.Span(0, slices.Max(p.Labels)+1)
	if len(classes) == 2 {
		classes = classes[1:]
	}
	var all oneVsRest
	for _, class := range classes {
		p.Values = slices.Repeat([]float64{-1}, len(p.Labels))
		for row, label := range p.Labels {
			if label == class {
				p.Values[row] = 1
			}
		}
		e, err := regress.Fit(ctx, &p)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

func (all oneVsRest) classes() int { return max(2, len(all)) }

func (all oneVsRest) Predict(ctx context.Context, samples any) (*Output, error) {
	var scores *mat.Dense
	for i, e := range all {
		out, err := e.Predict(ctx, samples)
		if err != nil {
			return nil, err
		}
		if scores == nil {
			scores = mat.NewDense(len(out.Values), all.classes(), nil)
		}
		scores.SetCol(all.classes()-len(all)+i, out.Values)
	}
	return &Output{Labels: ArgMax(scores)}, nil
}

func (all oneVsRest) PredictRow(row []float64) (float64, []float64, error) {
	out, err := all.Predict(context.Background(), mat.NewDense(1, len(row), row))
	if err != nil {
		return 0, nil, err
	}
	return float64(out.Labels[0]), nil, nil
}

func (all oneVsRest) Shape() (int, []int) {
	columns, _ := all[0].Shape()
	return columns, dense.Span(0, all.classes())
}

// Describe keeps the settings that every regression shares.
func (all oneVsRest) Describe() Description {
	d := all[0].Describe()
	for _, e := range all[1:] {
		other := e.Describe()
		if other.Kernel != d.Kernel {
			d.Kernel = "tuned for each class"
		}
		maps.DeleteFunc(d.Values, func(name string, v float64) bool { return other.Values[name] != v })
		d.Notes.Add(other.Notes...)
	}
	return d
}

func (all oneVsRest) WithBackend(be backend.Backend) Estimator {
	var moved oneVsRest
	for _, e := range all {
		moved = append(moved, e.WithBackend(be))
	}
	return moved
}

func (all oneVsRest) Unwrap() any {
	var models []any
	for _, e := range all {
		models = append(models, e.Unwrap())
	}
	return models
}

func (all oneVsRest) MarshalBinary() ([]byte, error) {
	var w container.Writer
	var saved savedOneVsRest
	for _, e := range all {
		data, err := e.MarshalBinary()
		if err != nil {
			return nil, err
		}
		saved.Regressions = append(saved.Regressions, w.Blob(data))
	}
	return w.Finish(oneVsRestKind, saved)
}

func loadOneVsRest(regress Method, data []byte) (Estimator, error) {
	var saved savedOneVsRest
	r, err := container.Open(data, oneVsRestKind, &saved)
	if err != nil {
		return nil, err
	}
	r.Require(len(saved.Regressions) > 0, "it has no regression")
	var all oneVsRest
	for _, ref := range saved.Regressions {
		data := r.Blob(ref)
		if r.Err() != nil {
			break
		}
		e, err := regress.Load(data)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
		columns, _ := e.Shape()
		want, _ := all.Shape()
		r.Require(columns == want, "its regressions differ in their columns")
	}
	return all, r.Err()
}

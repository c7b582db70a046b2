package estimator

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// oneVsRest classifies with a model of each class against the others. Of two classes
// only the second has one. Under the logistic loss the models give probabilities, which
// are scaled to add up to 1. Otherwise they regress on +1 and −1, and a class without
// one scores 0.
type oneVsRest struct {
	models        []Estimator
	probabilities bool
}

func newOneVsRest(models []Estimator) oneVsRest {
	return oneVsRest{models, models[0].Describe().Probabilities}
}

const oneVsRestKind = "one-vs-rest"

type savedOneVsRest struct {
	Regressions []container.Blob `json:"regressions"`
}

// forClasses returns the method that classifies with a method that regresses.
func forClasses(regress Method) Method {
	return Method{
		Fit:  func(ctx context.Context, p *Problem) (Fitted, error) { return fitOneVsRest(ctx, regress, *p) },
		Load: func(data []byte) (Estimator, error) { return loadOneVsRest(regress, data) },
	}
}

func fitOneVsRest(ctx context.Context, regress Method, p Problem) (Fitted, error) {
	classes := dense.Span(0, slices.Max(p.Labels)+1)
	if len(classes) == 2 {
		classes = classes[1:]
	}
	other := -1.0
	if p.GP.Classify || p.Ridge.Loss == gp.Logistic {
		other = 0
	}
	var all []Estimator
	for _, class := range classes {
		target := func(label float64) float64 {
			if int(label) == class {
				return 1
			}
			return other
		}
		own := p
		for _, label := range p.Labels {
			own.Values = append(own.Values, target(float64(label)))
		}
		own.Table = p.Table.Edited(func(b passes.Batch) passes.Batch {
			b.Y = slices.Clone(b.Y)
			for i, label := range b.Y {
				b.Y[i] = target(label)
			}
			return b
		})
		e, err := regress.Fit(ctx, &own)
		if err != nil {
			return e, err
		}
		all = append(all, e.Estimator)
	}
	return Fitted{Estimator: newOneVsRest(all)}, nil
}

func (all oneVsRest) classes() int { return max(2, len(all.models)) }

func (all oneVsRest) Predict(ctx context.Context, samples any) (*Output, error) {
	var scores *mat.Dense
	for i, e := range all.models {
		out, err := e.Predict(ctx, samples)
		if err != nil {
			return nil, err
		}
		if scores == nil {
			scores = mat.NewDense(len(out.Values), all.classes(), nil)
		}
		scores.SetCol(all.classes()-len(all.models)+i, out.Values)
	}
	if !all.probabilities {
		return &Output{Labels: ArgMax(scores)}, nil
	}
	for _, row := range dense.Split(scores.RawMatrix()) {
		if len(all.models) == 1 {
			row[0] = 1 - row[1]
		} else {
			floats.AddConst(1e-300, row) // every model may underflow
			floats.Scale(1/floats.Sum(row), row)
		}
	}
	return &Output{Labels: ArgMax(scores), Probabilities: scores}, nil
}

func (all oneVsRest) PredictRow(row []float64) (float64, []float64, error) {
	out, err := all.Predict(context.Background(), mat.NewDense(1, len(row), row))
	if err != nil {
		return 0, nil, err
	}
	if all.probabilities {
		return float64(out.Labels[0]), out.Probabilities.RawRowView(0), nil
	}
	return float64(out.Labels[0]), nil, nil
}

func (all oneVsRest) Shape() (int, []int) {
	columns, _ := all.models[0].Shape()
	return columns, dense.Span(0, all.classes())
}

// Describe keeps the settings that every regression shares.
func (all oneVsRest) Describe() Description {
	d := all.models[0].Describe()
	for _, e := range all.models[1:] {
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
	var moved []Estimator
	for _, e := range all.models {
		moved = append(moved, e.WithBackend(be))
	}
	return oneVsRest{moved, all.probabilities}
}

func (all oneVsRest) Unwrap() any {
	var models []any
	for _, e := range all.models {
		models = append(models, e.Unwrap())
	}
	return models
}

func (all oneVsRest) MarshalBinary() ([]byte, error) {
	var w container.Writer
	var saved savedOneVsRest
	for _, e := range all.models {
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
		all.models = append(all.models, e)
		columns, _ := e.Shape()
		want, _ := all.Shape()
		r.Require(columns == want, "its regressions differ in their columns")
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return newOneVsRest(all.models), nil
}

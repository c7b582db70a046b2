package kernelnet

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

// oneVsRest classifies by regressing on +1 for a class and −1 for the others.
// Of two classes only the second has a regression; the first scores 0.
type oneVsRest []estimator

const oneVsRestKind = "one-vs-rest"

type savedOneVsRest struct {
	Regressions []container.Blob `json:"regressions"`
}

// forClasses returns the method that classifies with a method that regresses.
func forClasses(regress method) method {
	return method{
		fit: func(ctx context.Context, p *problem, o *Options) (estimator, error) {
			return fitOneVsRest(ctx, regress, p, o)
		},
		load: func(data []byte) (estimator, error) { return loadOneVsRest(regress, data) },
	}
}

func fitOneVsRest(ctx context.Context, regress method, p *problem, o *Options) (estimator, error) {
	classes := span(0, p.classes)
	if p.classes == 2 {
		classes = classes[1:]
	}
	var all oneVsRest
	for _, class := range classes {
		one := &problem{samples: p.samples, kernel: p.kernel, values: slices.Repeat([]float64{-1}, len(p.labels))}
		for row, label := range p.labels {
			if label == class {
				one.values[row] = 1
			}
		}
		e, err := regress.fit(ctx, one, o)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

func (all oneVsRest) classes() int { return max(2, len(all)) }

func (all oneVsRest) predict(ctx context.Context, s samples, _ Spread) (*Predictions, error) {
	var scores *mat.Dense
	for i, e := range all {
		p, err := e.predict(ctx, s, NoSpread)
		if err != nil {
			return nil, err
		}
		if scores == nil {
			scores = mat.NewDense(len(p.Values), all.classes(), nil)
		}
		scores.SetCol(all.classes()-len(all)+i, p.Values)
	}
	return &Predictions{Labels: argMax(scores)}, nil
}

func (all oneVsRest) shape() (int, []int) {
	columns, _ := all[0].shape()
	return columns, span(0, all.classes())
}

// describe keeps the settings that every regression shares.
func (all oneVsRest) describe(s *Summary) {
	all[0].describe(s)
	for _, e := range all[1:] {
		var other Summary
		e.describe(&other)
		if other.Kernel != s.Kernel {
			s.Kernel = "tuned for each class"
		}
		maps.DeleteFunc(s.Values, func(name string, v float64) bool { return other.Values[name] != v })
		s.Notes = withNew(s.Notes, other.Notes...)
	}
}

func (all oneVsRest) withBackend(be backend.Backend) estimator {
	moved := make(oneVsRest, len(all))
	for i, e := range all {
		moved[i] = e.withBackend(be)
	}
	return moved
}

func (all oneVsRest) unwrap() any {
	models := make([]any, len(all))
	for i, e := range all {
		models[i] = e.unwrap()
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

func loadOneVsRest(regress method, data []byte) (estimator, error) {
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
		e, err := regress.load(data)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
		columns, _ := e.shape()
		want, _ := all.shape()
		r.Require(columns == want, "its regressions differ in their columns")
	}
	return all, r.Err()
}

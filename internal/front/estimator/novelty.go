package estimator

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/svm"
)

// novelty predicts the p-values of a kit's detector.
type novelty struct {
	*insight.Detector
	kit     insight.Kit
	columns int
	backend backend.Backend
}

// OfNovelty returns the estimator of a kit that has a detector, for rows of so many columns.
func OfNovelty(kit insight.Kit, columns int, be backend.Backend) Estimator {
	return novelty{kit.Novelty.(*insight.Detector), kit, columns, be}
}

// LoadNovelty is [OfNovelty] for a kit that was loaded. The data hold any SVM.
func LoadNovelty(kit insight.Kit, columns int, isSVM bool, data []byte) (Estimator, error) {
	d, ok := kit.Novelty.(*insight.Detector)
	if !ok {
		return nil, check.ModelFilef("the model is damaged: it lacks its novelty test")
	}
	if isSVM {
		d.Machine = new(svm.Model)
		if err := d.Machine.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		columns = d.Machine.Columns()
	}
	return OfNovelty(kit, columns, nil), nil
}

func (n novelty) MarshalBinary() ([]byte, error) {
	if n.Machine == nil {
		return nil, nil
	}
	return n.Machine.MarshalBinary()
}

func (n novelty) Predict(ctx context.Context, samples any) (*Output, error) {
	x := samples.(mat.Matrix)
	if _, isSparse := x.(*sparse.Matrix); isSparse && n.Machine != nil {
		return nil, check.ModelFilef("the model is damaged: its encoder and its method differ in kind")
	}
	scores, err := n.Scores(ctx, n.kit.View(x), n.backend)
	out := &Output{Values: make([]float64, len(scores)), oddness: scores}
	for i, score := range scores {
		out.Values[i] = n.POfScore(score)
	}
	return out, err
}

func (n novelty) PredictRow(row []float64) (float64, []float64, error) { return n.P(row), nil, nil }

func (n novelty) Shape() (columns int, classes []int) { return n.columns, nil }

func (n novelty) Describe() Description {
	d := Description{Values: map[string]float64{}}
	if n.Machine != nil {
		d = describeSVM(n.Machine)
		d.Values["nu"] = n.Machine.Summary().Nu
	}
	cells, scores := n.Counts()
	d.addNonZero(map[string]float64{"cells": float64(cells), "held_out_rows": float64(scores)})
	return d
}

func (n novelty) WithBackend(be backend.Backend) Estimator {
	n.backend = be
	return n
}

func (n novelty) Unwrap() any {
	if n.Machine == nil {
		return nil
	}
	return n.Machine.WithBackend(n.backend)
}

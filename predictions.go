package kernelnet

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Predictions hold one prediction for each row of a table.
type Predictions struct {
	// Labels holds each row's index into Classes. Probabilities has a column for
	// each class, and is nil if the model has none.
	Classes       []string
	Labels        []int
	Probabilities *mat.Dense

	// Values holds each row's number. SD, and the Lower and Upper ends of its
	// interval, are nil unless they were asked for.
	Values, SD, Lower, Upper []float64

	// Quantiles has a list for each row, in the order of [Summary.Quantiles], if those are several.
	// Values then has the one that is nearest to the median.
	Quantiles [][]float64

	// Components has a list for each row, in the order of [Model.Components]. Values then has the first.
	Components [][]float64

	// Exposures holds each row's, if the model has one. A value over that is the predicted rate.
	Exposures []float64

	// Novelty, if it was asked for, holds a p-value for each row. It is uniform on rows
	// like the training ones, and small far from them.
	Novelty []float64

	// Notes tell of missing cells and unseen categories.
	Notes []string
}

// A Prediction is the answer for one record.
type Prediction struct {
	// Class is the predicted class, and Probabilities, if the model has them,
	// follow the order of [Model.Classes].
	Class         string
	Probabilities []float64
	// Value is the predicted number, or the index of Class in [Model.Classes].
	Value float64
	// Quantiles are the row's, if the model has several.
	Quantiles []float64
	// Components are the row's, if the model is a projection.
	Components []float64
	// SD, Lower, Upper and Novelty are as in [Predictions], and zero unless they were asked for.
	SD, Lower, Upper, Novelty float64
	// Notes tell of missing cells and unseen categories. [Model.PredictOne] and
	// [Model.PredictMany] also list the columns that have them, in Blank and Unseen.
	Notes, Blank, Unseen []string
}

func (p *Predictions) addInterval(lower, upper float64) {
	p.Lower, p.Upper = append(p.Lower, lower), append(p.Upper, upper)
}

func (p Prediction) isFinite() bool {
	return check.IsFinite(p.Value + floats.Sum(p.Probabilities) + floats.Sum(p.Components) + p.SD + p.Upper - p.Lower)
}

// isTame reports whether all the numbers together are finite, so that no row need be checked.
func (p *Predictions) isTame() bool {
	sum := 0.0
	for _, numbers := range p.numbers() {
		sum += floats.Dot(*numbers, *numbers)
	}
	if p.Probabilities != nil {
		sum += floats.Sum(p.Probabilities.RawMatrix().Data)
	}
	return check.IsFinite(sum) && p.Components == nil
}

// numbers lists the fields that have a number for each row, or are nil.
func (p *Predictions) numbers() [6]*[]float64 {
	return [...]*[]float64{&p.Values, &p.SD, &p.Lower, &p.Upper, &p.Novelty, &p.Exposures}
}

// extend appends the next block of rows, out of n in all.
func (p *Predictions) extend(block *Predictions, n int) {
	if max(len(block.Labels), len(block.Values)) == n {
		block.Classes = p.Classes
		*p = *block
		return
	}
	if block.Probabilities != nil {
		if p.Probabilities == nil {
			p.Probabilities = mat.NewDense(n, len(p.Classes), nil)
		}
		rows := dense.Rows(p.Probabilities.RawMatrix(), len(p.Labels), len(p.Labels)+len(block.Labels))
		dense.Copy(rows, block.Probabilities.RawMatrix())
	}
	p.Labels, p.Quantiles = append(p.Labels, block.Labels...), append(p.Quantiles, block.Quantiles...)
	p.Components = append(p.Components, block.Components...)
	for i, more := range block.numbers() {
		*p.numbers()[i] = append(*p.numbers()[i], *more...)
	}
}

// pick returns the predictions of some rows.
func (p Predictions) pick(rows []int) *Predictions {
	for _, numbers := range p.numbers() {
		*numbers = dense.Pick(*numbers, rows)
	}
	if p.Labels, p.Quantiles = dense.Pick(p.Labels, rows), dense.Pick(p.Quantiles, rows); p.Probabilities != nil {
		p.Probabilities = dense.Mat(dense.Gather(p.Probabilities.RawMatrix(), rows))
	}
	return &p
}

func (p *Predictions) row(i int) (one Prediction) {
	to := [...]*float64{&one.Value, &one.SD, &one.Lower, &one.Upper, &one.Novelty, nil}
	for k, from := range p.numbers() {
		if *from != nil && to[k] != nil {
			*to[k] = (*from)[i]
		}
	}
	if p.Quantiles != nil {
		one.Quantiles = slices.Clip(p.Quantiles[i])
	}
	if p.Components != nil {
		one.Components = slices.Clip(p.Components[i])
	}
	if p.Labels != nil {
		one.Value = float64(p.Labels[i])
	}
	if p.Probabilities != nil {
		one.Probabilities = p.Probabilities.RawRowView(i)
	}
	return one
}

func blankPredictions(target *dataset.Target, n int) *Predictions {
	if target.Task == dataset.Regress {
		return &Predictions{
			Values: make([]float64, n), SD: make([]float64, n), Lower: make([]float64, n), Upper: make([]float64, n),
			Exposures: make([]float64, n),
		}
	}
	return &Predictions{
		Classes: target.Classes, Labels: make([]int, n), Probabilities: mat.NewDense(n, len(target.Classes), nil),
	}
}

func onlyClass(classes []string, n int) *Predictions {
	return &Predictions{
		Classes: classes, Labels: make([]int, n), Probabilities: mat.NewDense(n, 1, slices.Repeat([]float64{1}, n)),
	}
}

// place copies a fold's predictions of some rows into p, which is for all the
// sorted rows in tested. The fold may know fewer classes, and p loses what the fold lacks.
func (p *Predictions) place(fold *Predictions, rows, tested []int) {
	known := dataset.Target{Classes: fold.Classes, Labels: dense.Span(0, len(fold.Classes))}
	_, class := known.Match(p.Classes)
	if fold.Probabilities == nil {
		p.Probabilities = nil
	}
	if fold.Quantiles != nil && p.Quantiles == nil {
		p.Quantiles = make([][]float64, len(tested))
	}
	to, from := p.numbers(), fold.numbers()
	for k := range to {
		if *from[k] == nil {
			*to[k] = nil
		}
	}
	for i, row := range rows {
		at, _ := slices.BinarySearch(tested, row)
		for k := range to {
			if *to[k] != nil {
				(*to[k])[at] = (*from[k])[i]
			}
		}
		if fold.Quantiles != nil {
			p.Quantiles[at] = fold.Quantiles[i]
		}
		if p.Labels != nil {
			p.Labels[at] = class[fold.Labels[i]]
		}
		for c := 0; p.Probabilities != nil && c < len(class); c++ {
			p.Probabilities.Set(at, class[c], fold.Probabilities.At(i, c))
		}
	}
}

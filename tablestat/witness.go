package tablestat

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
)

const (
	listedRows  = 3    // of each sample
	witnessRows = 2000 // of each sample, from which the function is taken
)

// WitnessRow is the witness function at one row. That function is positive where the
// reference is denser than the other sample, and negative where it is sparser.
type WitnessRow struct {
	// Sample is the name of the row's sample.
	Sample string `json:"sample"`
	// Place cites the row, as in "today.csv, line 72".
	Place string  `json:"place"`
	Value float64 `json:"value"`
}

// WitnessCurve is the witness function at rows of both samples, for drawing.
type WitnessCurve struct {
	// Column is the numeric column that differs most, or empty if there is none.
	Column string
	// X holds that column or, without one, the rank of Y. Y holds the function.
	X, Y []float64
	// Sample is 0 for each row of the reference, and 1 for each of the other sample.
	Sample []int
}

// findWitness evaluates the witness function under the kernel of the test.
func (c comparer[S]) findWitness(ctx context.Context, out *Comparison) (err error) {
	o := &mmd.Options{Backend: c.Backend}
	if c.inputs != nil {
		if o.Kernel, err = kernelmat.Parse(out.Kernel); err != nil {
			return err
		}
	}
	if c.At != nil {
		if out.WitnessAt, err = c.witnessAt(ctx, *o); err != nil {
			return err
		}
	}
	reference, err := c.reference(ctx, c.pick(c.atMost(witnessRows, 0)), o)
	if err != nil {
		return err
	}
	first := c.atMost(examinedRows, 0)
	rows := slices.Concat(first, c.atMost(examinedRows, 1))
	values, err := reference.Witness(ctx, c.pick(c.atMost(witnessRows, 1)), c.pick(rows))
	if err != nil {
		return err
	}
	curve := &WitnessCurve{X: make([]float64, len(rows)), Y: values, Sample: make([]int, len(rows))}
	falling := make([]int, len(rows))
	for i := range rows {
		falling[i], curve.Sample[i] = i, min(i/len(first), 1)
	}
	slices.SortStableFunc(falling, func(i, j int) int { return cmp.Compare(values[j], values[i]) })
	var own [2][]int
	for rank, i := range falling {
		own[curve.Sample[i]] = append(own[curve.Sample[i]], i)
		curve.X[i] = float64(rank + 1)
	}
	slices.Reverse(own[1])
	for which, list := range own {
		for _, i := range list[:min(len(list), listedRows)] {
			place := c.locate(c.stacked(rows[i])).String()
			out.Witness = append(out.Witness, WitnessRow{c.names[which], place, values[i]})
		}
	}
	out.WitnessCurve = curve
	for _, test := range out.Columns {
		if c.input(test.Column).Kind == dataset.Number {
			column, err := c.table.Column(test.Column)
			curve.Column, curve.X = column.Name, dense.Pick(column.Numbers, rows)
			fillBlanks(dense.Of(len(rows), 1, curve.X))
			return err
		}
	}
	return nil
}

// witnessAt evaluates the witness function of all the rows of two samples at [Options.At].
func (c comparer[S]) witnessAt(ctx context.Context, o mmd.Options) ([]float64, error) {
	points, err := c.readPoints()
	if err != nil {
		return nil, err
	}
	o.MaxMemory = c.budget.MaxMemory()
	reference, err := c.reference(ctx, c.pick(c.rows[0]), &o)
	if err != nil {
		return nil, err
	}
	return reference.Witness(ctx, c.pick(c.rows[1]), points.(S))
}

// readPoints reads [Options.At] as the samples were read. It has no say in their encoding.
func (s *samples) readPoints() (any, error) {
	switch s.Kernel.(type) {
	case kernelmat.Kernel[string]:
		return structured.Strings(s.At, s.table.Names()[0])
	case kernelmat.Kernel[kernelmat.Graph]:
		return structured.Graphs(s.At, s.table.Names()[0])
	}
	for _, in := range s.inputs {
		if _, err := s.At.Column(in.Name); err != nil {
			return nil, err // the encoder's error would speak of a model
		}
	}
	var err error
	if s.At, err = withForms(s.At, s.sketches, s.blankForm()); err != nil {
		return nil, err
	}
	encoded, err := s.encodePoints()
	if err != nil {
		return nil, err
	}
	at := frame{table: s.At, encoder: s.encoder, inputs: s.inputs, x: dense.New(s.At.Len(), s.x.Cols)}
	dense.Copy(at.x, encoded.RawMatrix())
	if s.robust() {
		at.centreOnMedians(s.table)
	}
	for name, mark := range s.marks {
		for _, row := range at.blanks(name) {
			dense.Row(at.x, row)[mark] = math.Sqrt2
		}
	}
	return dense.Mat(at.x), nil
}

// encodePoints encodes [Options.At]. It words its own errors and notes, since the
// encoder's speak of training a model.
func (s *samples) encodePoints() (*mat.Dense, error) {
	filled := map[string]bool{}
	var warnings dataset.Warnings
	warnings.Filled = func(_, input int) { filled[s.inputs[input].Name] = true }
	encoded, err := s.encoder.Encode(s.At, &warnings)
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Place.Column != "" {
		return nil, check.Inputf("%s, column %s: the samples have numbers here; "+
			"give a finite number below 1e150 in size, or leave the cell empty",
			failure.Place, check.Column(failure.Place.Column))
	}
	if len(filled) > 0 {
		s.notef("some rows of %s have a missing cell, or a category that neither sample has, in %s",
			check.Option("At"), cell.List(slices.Sorted(maps.Keys(filled))))
	}
	return encoded, err
}

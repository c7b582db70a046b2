package tablestat

import (
	"context"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
)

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
	var warnings dataset.Warnings
	encoded, err := s.encoder.Encode(s.At, &warnings)
	if err != nil {
		return nil, err
	}
	at := frame{table: s.At, encoder: s.encoder, inputs: s.inputs, x: dense.New(s.At.Len(), s.x.Cols)}
	if dense.Copy(at.x, encoded.RawMatrix()); s.robust() {
		at.centreOnMedians(s.table)
	}
	for name, mark := range s.marks {
		for _, row := range at.blanks(name) {
			dense.Row(at.x, row)[mark] = math.Sqrt2
		}
	}
	for _, note := range warnings.Notes() {
		s.notef("for the witness, %s", note)
	}
	return dense.Mat(at.x), nil
}

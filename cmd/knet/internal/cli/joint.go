package cli

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// predictJointly writes what depends on all the rows at once, so it cannot stream them.
func (a *app) predictJointly(ctx context.Context, m *kernelnet.Model, source string, f *predictFlags) error {
	all, err := table.ReadBatch(ctx, source, a.tableOptions(&f.read))
	if err != nil {
		return err
	}
	t := all.Table
	var warnings dataset.Warnings
	joint, err := m.Joint(ctx, t, &kernelnet.PredictOptions{Warnings: &warnings, MaxMemory: a.maxMemory})
	if err != nil {
		return err
	}
	a.notes(warnings.Notes())
	header, columns := []string{"prediction"}, []mat.Matrix{mat.NewVecDense(t.Len(), joint.Mean)}
	if f.draws > 0 {
		draws, err := joint.Draw(ctx, f.draws, a.seed)
		if err != nil {
			return err
		}
		header, columns = append(header, cell.Numbered("draw", f.draws)...), append(columns, draws)
	}
	if f.covariance {
		header, columns = append(header, cell.Numbered("cov", t.Len())...), append(columns, joint.Covariance)
	}
	return a.writeEach(ctx, &f.rows, append(header, f.read.file.Keep...), t.Len(), func(w rowWriter, row int) {
		for _, part := range columns {
			w.Numbers(mat.Row(nil, row, part)...)
		}
	}, all.Kept...)
}

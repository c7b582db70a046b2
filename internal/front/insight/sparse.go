package insight

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// sparseKit is what a kit keeps of sparse rows.
type sparseKit struct {
	inputs     []dataset.Input
	seen       map[int32]int32 // columns of wide inputs, with the sampled rows that have them
	background *sparse.Matrix
}

// wideTraits is how many numbers stand for a wide input in a view: the share of its entries
// in columns that the sample lacks, their number, and the size of the largest. Distances
// between such cells say little, since any two have few columns in common.
const wideTraits = 3

func isWide(in dataset.Input) bool { return in.Kind == dataset.Text || in.Kind == dataset.Sparse }

// viewInputs returns the inputs of e, located among the columns of a view.
func viewInputs(e *dataset.Encoder) []dataset.Input {
	inputs, offset := e.Inputs(), 0
	for k := range inputs {
		if inputs[k].Offset = offset; isWide(inputs[k]) {
			inputs[k].Width = wideTraits
		}
		offset += inputs[k].Width
	}
	return inputs
}

func viewWidth(inputs []dataset.Input) (width int) {
	for _, in := range inputs {
		if isWide(in) {
			in.Width = wideTraits
		}
		width += in.Width
	}
	return width
}

// learnSparse returns a kit that has seen the sampled rows of x, and the view of all its rows.
func learnSparse(e *dataset.Encoder, x *sparse.Matrix, sample []int) (*sparseKit, *mat.Dense) {
	k, own := &sparseKit{inputs: e.Inputs(), seen: map[int32]int32{}}, map[int]int32{}
	wides := slices.DeleteFunc(e.Inputs(), func(in dataset.Input) bool { return !isWide(in) })
	for _, row := range sample {
		own[row] = 1
		for _, in := range wides {
			for _, column := range x.Row(row).Within(in.Offset, in.Width).Index {
				k.seen[column]++
			}
		}
	}
	return k, k.view(x, func(row int) int32 { return own[row] })
}

// keep sets the background to the wide inputs of some rows, and the other inputs of their views.
func (k *sparseKit) keep(rows *sparse.Matrix, views blas64.General) {
	_, width := rows.Dims()
	k.background = sparse.New(width)
	for i, view := range dense.Split(views) {
		var row sparse.Row
		for _, in := range k.inputs {
			if isWide(in) {
				cell := rows.Row(i).Within(in.Offset, in.Width)
				row.Index, row.Value, view = append(row.Index, cell.Index...), append(row.Value, cell.Value...), view[wideTraits:]
				continue
			}
			for j, v := range view[:in.Width] {
				if v != 0 {
					row.Index, row.Value = append(row.Index, int32(in.Offset+j)), append(row.Value, v)
				}
			}
			view = view[in.Width:]
		}
		k.background.Append(row)
	}
}

// view takes, for each row, how many times it is itself among the sampled rows.
func (k *sparseKit) view(x *sparse.Matrix, sampled func(row int) int32) *mat.Dense {
	rows, _ := x.Dims()
	view := dense.New(rows, viewWidth(k.inputs))
	for i := range rows {
		dst, own := dense.Row(view, i), sampled(i)
		for _, in := range k.inputs {
			cell := x.Row(i).Within(in.Offset, in.Width)
			if !isWide(in) {
				for at, column := range cell.Index {
					dst[int(column)-in.Offset] = cell.Value[at]
				}
				dst = dst[in.Width:]
				continue
			}
			var unseen, largest float64
			for at, column := range cell.Index {
				if largest = max(largest, math.Abs(cell.Value[at])); k.seen[column] == own {
					unseen++
				}
			}
			entries := float64(len(cell.Index))
			dst[0], dst[1], dst[2] = unseen/max(entries, 1), math.Log1p(entries), math.Log1p(largest)
			dst = dst[wideTraits:]
		}
	}
	return dense.Mat(view)
}

// sparseExplainer explains sparse rows through dense stand-ins. These have a number for each
// input, which says whose cell it is: that of a background row, or of the row being explained.
type sparseExplainer struct {
	*Explainer
	columns []dataset.Input // where the inputs are in a sparse row
	rows    *sparse.Matrix  // of the background
}

// ownCell marks a cell of the row being explained.
const ownCell = -1

func newSparseExplainer(inputs []dataset.Input, background *sparse.Matrix, weights []float64, budget int) *sparseExplainer {
	standIns := make([]dataset.Input, len(inputs))
	for k := range standIns {
		standIns[k] = dataset.Input{Offset: k, Width: 1}
	}
	rows, _ := background.Dims()
	return &sparseExplainer{NewExplainer(standIns, dense.New(rows, len(inputs)), weights, budget), inputs, background}
}

func (e *sparseExplainer) explain(ctx context.Context, shares []float64, x mat.Matrix, row int, whole float64, predict Predictor) (
	float64, error,
) {
	own := x.(*sparse.Matrix).Row(row)
	for b, standIn := range dense.Split(e.background) {
		for k, in := range e.columns {
			ours, theirs := own.Within(in.Offset, in.Width), e.rows.Row(b).Within(in.Offset, in.Width)
			if standIn[k] = float64(b); slices.Equal(ours.Index, theirs.Index) && slices.Equal(ours.Value, theirs.Value) {
				standIn[k] = ownCell
			}
		}
	}
	ownCells := slices.Repeat([]float64{ownCell}, len(e.columns))
	return e.Explain(ctx, shares, ownCells, whole, func(ctx context.Context, dst []float64, standIns mat.Matrix) (_ []float64, err error) {
		for pending := dense.Split(standIns.(*mat.Dense).RawMatrix()); len(pending) > 0 && err == nil; {
			batch := e.assemble(pending, own)
			done, _ := batch.Dims()
			dst, err = predict(ctx, dst, batch)
			pending = pending[done:]
		}
		return dst, err
	})
}

// assemble returns the sparse rows of as many of the stand-ins as make a batch.
func (e *sparseExplainer) assemble(standIns [][]float64, own sparse.Row) *sparse.Matrix {
	_, width := e.rows.Dims()
	batch, mixed := sparse.New(width), sparse.Row{}
	for i := 0; i < len(standIns) && batch.Entries() < batchCells; i++ {
		mixed.Reset()
		for k, in := range e.columns {
			from := own
			if b := standIns[i][k]; b != ownCell {
				from = e.rows.Row(int(b))
			}
			cell := from.Within(in.Offset, in.Width)
			mixed.Index, mixed.Value = append(mixed.Index, cell.Index...), append(mixed.Value, cell.Value...)
		}
		batch.Append(mixed)
	}
	return batch
}

package dataset

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

func sparseOf(rows ...[]float64) *sparse.Matrix {
	x := sparse.New(0)
	for _, row := range rows {
		x.AppendDense(row)
	}
	return x
}

func TestSparseTable(t *testing.T) {
	x := sparseOf([]float64{0.5, 0, -40}, []float64{0, 0, 0}, []float64{3, 0, 10})
	table := must(FromSparse(x, 1, Column{Name: "y", Numbers: []float64{0, 1, 0}}))
	view := table.Rows([]int{2, 1, 0}).WithSource("f", []int{7, 8, 9})
	if got := must(view.Column("features")).Texts; !slices.Equal(got, []string{"1:3 3:10", "", "1:0.5 3:-40"}) {
		t.Errorf("the cells are %q", got)
	}

	e := new(Encoder)
	if err := e.UnmarshalBinary(must(learned(table, &EncoderOptions{Label: "y"}).MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	expectNote(t, e.Notes(), "3 columns sparse", "divided by its largest (1 column")
	want := mat.NewDense(3, 3, []float64{3, 0, 0.25, 0, 0, 0, 0.5, 0, -1})
	for _, rows := range []*Table{view, must(New(view.Columns()...))} {
		if !mat.Equal(must(e.EncodeSparse(rows, nil)), want) || !mat.Equal(must(e.Encode(rows, nil)), want) {
			t.Errorf("got %v", mat.Formatted(must(e.Encode(rows, nil))))
		}
	}
	if _, scale := e.Scaling(); !slices.Equal(scale, []float64{1, 1, 40}) || !slices.Equal(e.Names(), []string{"x1", "x2", "x3"}) {
		t.Errorf("the columns %q have the scales %v", e.Names(), scale)
	}
	if raw := learned(table, &EncoderOptions{Label: "y", NoScale: true}); !mat.Equal(must(raw.EncodeSparse(table, nil)), x) {
		t.Error("NoScale changed a value")
	}

	var warnings Warnings
	wider := must(FromSparse(sparseOf([]float64{0, 2, 0, 0, 9}), 0))
	if got := mat.Row(nil, 0, must(e.EncodeSparse(wider, &warnings))); !slices.Equal(got, []float64{0, 2, 0}) {
		t.Errorf("a wider row became %v", got)
	}
	expectNote(t, warnings.Notes(), "past the model's last column")

	row := make([]float64, 3)
	if err := e.EncodeRecord(row, map[string]string{"features": "3:20 1:1 99:1"}, nil); err != nil ||
		!slices.Equal(row, []float64{1, 0, 0.5}) {
		t.Errorf("the record became %v, %v", row, err)
	}
	for _, text := range []string{"0:1", "1:1 1:2", "1", "1:x", "1:Inf", "-1:1", "99999999999:1"} {
		expectError(t, e.EncodeRecord(row, map[string]string{"features": text}, nil), fault.ErrInput, "not a sparse row")
	}
}

func TestFromSparseChecks(t *testing.T) {
	_, err := FromSparse(mat.NewDense(1, 1, nil), 0)
	expectError(t, err, fault.ErrInput, "FromMatrix")
	_, err = FromSparse(sparseOf([]float64{math.NaN()}), 0)
	expectError(t, err, fault.ErrInput, "NaN")
	_, err = FromSparse(sparseOf([]float64{1}), 2)
	expectError(t, err, fault.ErrOption, "0 or 1")
	_, err = FromSparse(sparseOf([]float64{1}), 0, Column{Name: "y", Numbers: []float64{1, 2}})
	expectError(t, err, fault.ErrInput, "one cell a row")
}

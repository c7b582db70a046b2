package repeats

import (
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

func TestSparseRowsHaveTheCopiesOfDenseOnes(t *testing.T) {
	// Narrow tables repeat rows by chance, and wide ones only where they were copied.
	found := 0
	for _, columns := range []int{2, 6, 12, 40} {
		rng, x := seed.Stream(1, columns), sparse.New(columns)
		for i := range 200 {
			row := make([]float64, columns)
			for j := range row {
				row[j] = float64(max(0, rng.IntN(10)-7))
			}
			if row[0] = 3; columns == 2 {
				row[1] = float64(rng.IntN(150))
			}
			if x.AppendDense(row); i%10 == 0 {
				x.AppendDense(row)
			}
		}
		rows, _ := x.Dims()
		want := InMatrix[int](x.Dense(new([]float64), 0, rows), nil)
		if got := InSparse[int](x, nil); !slices.Equal(got, want) {
			t.Errorf("%d columns: got %v, want %v", columns, got, want)
		}
		if want != nil {
			found++
		}
	}
	if found < 2 {
		t.Errorf("only %d tables have copies", found)
	}
}

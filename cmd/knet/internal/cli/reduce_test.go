package cli

import (
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/ism"
)

func TestAWideTableIsPartedOnlyIfItsClassesDiffer(t *testing.T) {
	for shift, parted := range map[float64]bool{0: false, 1.5: true} {
		x, labels, classes := testkit.Normal(1, 60, 100), make([]int, 60), make([]float64, 60)
		for i := range labels {
			labels[i], classes[i] = i%2, float64(i%2)
			for j := range 20 {
				x.Set(i, j, x.At(i, j)+shift*classes[i])
			}
		}
		m, err := ism.Fit(t.Context(), x, labels, nil)
		if err != nil || !canMemorise(x.Dims()) {
			t.Fatal(err)
		}
		z, err := projectHeldOut(t.Context(), m, x, labels, ism.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if r := stat.Correlation(mat.Col(nil, 0, z), classes, nil); parted && r*r < 0.7 || !parted && r*r > 0.15 {
			t.Errorf("at a shift of %v, the classes explain %.2f of the first coordinate", shift, r*r)
		}
	}
}

package columns

import (
	"math"
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// Each patient has a random effect and an age that tells the patients apart, and only the dose matters.
func TestAColumnThatIsConstantInAClusterCountsAsFewRows(t *testing.T) {
	const patients, visits = 60, 25
	rng, x := seed.Stream(3), dense.New(patients*visits, 2)
	p := Problem{Rows: likelihood.Rows{Likelihood: likelihood.Gaussian{}, Start: []float64{0}}, Rounds: 2, Bytes: 1e9, Folds: 1}
	var clusters []int
	var rows []int32
	for patient := range patients {
		age, own := rng.Float64(), rng.NormFloat64()
		for range visits {
			dose := rng.Float64()
			copy(dense.Row(x, len(rows)), []float64{age, dose})
			p.Y, p.Weights = append(p.Y, own+dose-0.5+0.3*rng.NormFloat64()), append(p.Weights, 1)
			clusters, rows = append(clusters, patient), append(rows, int32(len(rows)))
		}
	}
	missOnNewPatients := func(clustered bool) (rmse float64) {
		d, err := NewDesign(t.Context(), auto.Or(nil), blocks.Held(x), numbers(2))
		if err != nil {
			t.Fatal(err)
		}
		if clustered {
			d.Cluster(clusters)
		}
		f, err := d.Fit(t.Context(), p, rows)
		if err != nil {
			t.Fatal(err)
		}
		m := d.Mean(f)
		for i := range x.Rows { // of the same ages
			age, dose := dense.Row(x, i)[0], rng.Float64()
			rmse = math.Hypot(rmse, score(m, age, dose)-(dose-0.5))
		}
		return rmse / math.Sqrt(patients*visits)
	}
	// To learn the patients by heart costs their deviation, which is 1.
	if plain, clustered := missOnNewPatients(false), missOnNewPatients(true); plain < 0.8 || clustered > 0.4 {
		t.Errorf("the error is %.2f with clusters and %.2f without", clustered, plain)
	}
}

package kernelnet_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet"
)

// composedCases have rows enough for a column layer and a joint layer.
var composedCases = []modelCase{
	{"knet-composed", kernelnet.Options{Effort: 2, Depth: 2}, busyDays},
	{"knet-composed-regression", kernelnet.Options{Effort: 2, Depth: 2}, sales},
}

const composedRows = 450

// sales multiply the effects of a weekend, one of 40 shops, a blank, and a ridge across two
// numbers, up to what a shop can sell.
func sales(from uint64, n int) records {
	r, rng := records{names: []string{"day", "shop", "tip", "u", "v", "sales"}}, seed.Stream(from)
	for range n {
		day := time.Date(2024, 1, 1+rng.IntN(200), 0, 0, 0, 0, time.UTC)
		shop, tip, u, v := rng.IntN(40), fmt.Sprintf("%.2f", rng.Float64()), rng.Float64(), rng.Float64()
		log := 0.6*math.Sin(float64(7*shop)) + u + 0.5*math.Sin(7*(u-v)) + 0.03*rng.NormFloat64()
		if day.Weekday()%6 == 0 {
			log += 0.8
		}
		if rng.IntN(3) == 0 {
			tip, log = "", log-0.8
		}
		r.rows = append(r.rows, []string{
			day.Format(time.DateOnly), fmt.Sprint("s", shop), tip,
			fmt.Sprintf("%.3f", u), fmt.Sprintf("%.3f", v), fmt.Sprintf("%.2f", 100*math.Exp(min(log, 1.7))),
		})
	}
	return r
}

// busyDays label those of the sales that are high.
func busyDays(from uint64, n int) records {
	r := sales(from, n)
	return r.withColumn(5, func(row int) string {
		if cell := r.rows[row][5]; len(cell) > 6 || len(cell) == 6 && cell > "160" {
			return "busy"
		}
		return "quiet"
	})
}

// recurringSales has a copy of every other row.
func recurringSales(from uint64) records {
	r := sales(from, 200)
	for row := 0; row < 200; row += 2 {
		r.rows = append(r.rows, r.rows[row])
	}
	return r
}

func TestDefaultNetworkUsesEveryColumn(t *testing.T) {
	m := must(kernelnet.Fit(t.Context(), sales(1, 900).table(t), &kernelnet.Options{Effort: 2}))
	test := sales(2, 500)
	// The weekend, the shop and the blank each explain over a tenth of the variance.
	if metrics := must(m.Evaluate(t.Context(), test.table(t), "")); metrics.R2 < 0.95 {
		t.Errorf("R² = %.3f, want 0.95 or more", metrics.R2)
	}
	s := m.Summary()
	if !slices.ContainsFunc(s.Terms, func(term []string) bool { return strings.Join(term, " ") == "u v" }) {
		t.Errorf("the terms are %q, without u and v together", s.Terms)
	}

	// The encoder and the estimator still make up the model.
	x := must(m.Encoder().Encode(test.table(t), nil))
	direct := must(m.Estimator().(*knet.Model).Predict(t.Context(), x))
	if !floats.EqualApprox(direct, predict(t, m, test).Values, 1e-9) {
		t.Error("the estimator on the encoded rows differs from the model")
	}

	record := test.maps()[0]
	delete(record, "day")
	if p, err := m.PredictRecord(record); !errors.Is(err, fault.ErrInput) {
		t.Errorf("without the date: %+v, %v; want an error", p, err)
	}
}

func TestGoldenNetworksAreComposed(t *testing.T) {
	blended := must(kernelnet.Load(goldenPath("knet-blended.knet"))).Summary().Layers
	if last := blended[len(blended)-2:]; last[0].Kind != knet.MetricLayer || last[1].Kind != knet.RecallLayer {
		t.Errorf("knet-blended ends in the layers %+v", last)
	}
	for _, c := range composedCases {
		layers := must(kernelnet.Load(goldenPath(c.name + ".knet"))).Summary().Layers
		if len(layers) != 2 || layers[0].Kind != knet.ColumnLayer || layers[1].Kind != knet.JointLayer {
			t.Errorf("%s has the layers %+v", c.name, layers)
		}
	}
}

package kernelnet_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// TestGoldenModels checks these files' predictions, and this test their other quantiles.
func TestGoldenLosses(t *testing.T) {
	test := records{[]string{"age", "power", "area", "years"}, [][]string{{"22", "150", "city", "0.5"}, {"60", "70", "new", "2"}}}
	if *update {
		claims := must(dataset.Builtin("claims")).Rows(dense.Span(0, 1500))
		for name, o := range map[string]kernelnet.Options{
			"knet-tweedie":   {Label: "cost", Ignore: []string{"claims"}, Loss: "tweedie", Exposure: "years", Increasing: []string{"power"}},
			"knet-quantiles": {Label: "power", Ignore: []string{"claims", "cost"}, Loss: "quantile", Quantiles: []float64{0.1, 0.5, 0.9}},
		} {
			o.Effort = 1
			saveGolden(t, name, must(kernelnet.Fit(t.Context(), claims, &o)), test)
		}
	}
	got := predict(t, must(kernelnet.Load(goldenPath("knet-quantiles.knet"))), test).Quantiles[0]
	if want := []float64{54.482569, 117.62206, 184.79552}; !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("the quantiles are %.8g, want %v", got, want)
	}
}

package kernelnet_test

import (
	"os"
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
		for name, method := range map[string]kernelnet.Method{"ridge-poisson": kernelnet.Ridge, "gp-poisson": kernelnet.GP} {
			o := &kernelnet.Options{Method: method, Label: "claims", Ignore: []string{"cost"}, Exposure: "years", Features: 20}
			saveGolden(t, name, must(kernelnet.Fit(t.Context(), claims.Rows(dense.Span(0, 400)), o)), test)
		}
	}
	got := predict(t, must(kernelnet.Load(goldenPath("knet-quantiles.knet"))), test).Quantiles[0]
	if want := []float64{54.482569, 117.62206, 184.79552}; !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("the quantiles are %.8g, want %v", got, want)
	}
}

func TestGoldenLabels(t *testing.T) {
	path := goldenPath("labels/credit.knet")
	if _, err := os.Stat(path); *update && err != nil {
		loans := must(dataset.Builtin("credit")).Rows(dense.Span(0, 400))
		must(0, must(kernelnet.FitLabels(t.Context(), loans, []string{"status", "debt"}, &kernelnet.Options{Effort: 1})).Save(path))
	}
	parts := must(kernelnet.Load(path)).Parts()
	applicant := map[string]string{"age": "30", "home": "rented", "employed": "2", "income": "30000"}
	got := []float64{must(parts[0].PredictRecord(applicant)).Probabilities[0], must(parts[1].PredictRecord(applicant)).Value}
	if want := []float64{0.38396845, 12495.247}; len(parts) != 2 || parts[1].Summary().Label != "debt" || !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("%d parts predict %.8g, want %v", len(parts), got, want)
	}
}

package hsic

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

type referenceCase struct {
	Name    string
	Kernels []struct {
		Name  string
		Sigma float64
	}
	Inputs  struct{ Variables [][][]float64 }
	Outputs map[string]float64
	Derived map[string]float64 `json:"derived_not_from_peer"`
}

func referenceCases(t *testing.T, path string) []referenceCase {
	var file struct{ Cases []referenceCase }
	testkit.ReadJSON(t, path, &file)
	return file.Cases
}

func (c referenceCase) variables() (variables []Variable) {
	for i, k := range c.Kernels {
		var kernel kernelmat.Vector = kernelmat.Gaussian{Sigma: k.Sigma}
		if k.Name == "delta" {
			kernel = kernelmat.Delta{}
		}
		variables = append(variables, Numeric(testkit.Matrix(c.Inputs.Variables[i]), kernel))
	}
	return variables
}

func near(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Errorf("%s = %.15g, want %.15g", what, got, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tooLittleForFactors is a memory limit that forces the route through tiles.
const tooLittleForFactors = 1

func TestValuesOfDHSIC(t *testing.T) {
	for _, c := range referenceCases(t, "testdata/hsic.json") {
		for _, limit := range []int64{0, tooLittleForFactors} {
			res := must(TestJoint(t.Context(), c.variables(), &Options{Null: Gamma, MaxMemory: limit}))
			statistic := res.Statistic
			if n := float64(res.Rows); len(c.Kernels) == 2 {
				statistic *= (n - 1) * (n - 1) / (n * n)
			}
			near(t, c.Name+": statistic", statistic, c.Outputs["hsic_biased"], 1e-9)
			near(t, c.Name+": p", res.PValue, c.Outputs["p_value_gamma"], 1e-9)
		}
	}
}

func TestValuesOfHyppo(t *testing.T) {
	for _, c := range referenceCases(t, "testdata/hsic_hyppo.json") {
		for _, limit := range []int64{0, tooLittleForFactors} {
			v, n := c.variables(), float64(len(c.Inputs.Variables[0]))
			e := must(Test(t.Context(), v[0], v[1], &Options{MaxMemory: limit})).Estimates
			near(t, c.Name+": unbiased", e.Unbiased, c.Derived["hsic_unbiased"], 1e-9)
			near(t, c.Name+": default", e.NormalizedUnbiased, c.Outputs["statistic_unbiased"], 1e-9)
			near(t, c.Name+": biased", math.Sqrt(e.Normalized), c.Outputs["statistic_biased"], 1e-9)
			near(t, c.Name+": p", distuv.ChiSquared{K: 1}.Survival(max(0, n*e.NormalizedUnbiased+1)), c.Outputs["p_value_chi2"], 1e-9)
		}
		if x := Numeric(testkit.Matrix(c.Inputs.Variables[0]), nil); c.Name == "quadratic_default_bandwidth" {
			near(t, "the median", must(Test(t.Context(), x, x, nil)).Kernels[0].Bandwidth, c.Kernels[0].Sigma, 1e-9)
		}
	}
}

package gp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Each route must end in an error or in finite predictions, however poor the data.
func TestRoutesSurviveDegenerateData(t *testing.T) {
	ramp, classes := column(1, 2, 3, 4, 5, 6), []float64{0, 0, 0, 1, 1, 1}
	for name, c := range map[string]struct {
		x *mat.Dense
		y []float64
	}{
		"one row":          {column(1), []float64{1}},
		"two rows":         {column(1, 2), []float64{0, 1}},
		"separable":        {ramp, classes},
		"constant targets": {ramp, slices.Repeat([]float64{1}, 6)},
		"a straight line":  {ramp, []float64{1, 2, 3, 4, 5, 6}},
		"constant rows":    {mat.NewDense(6, 2, nil), classes},
		"collinear":        {mat.NewDense(6, 2, []float64{1, 2, 2, 4, 3, 6, 4, 8, 5, 10, 6, 12}), classes},
		"huge":             {column(1e40, 2e40, 4e40, 5e40, 7e40, 8e40), []float64{1e30, 3e30, 2e30, 5e30, 4e30, 7e30}},
	} {
		check := func(route string, m *Model, err error) {
			if errors.Is(err, fault.ErrInput) && (name == "one row" || strings.Contains(route, "classes")) {
				return
			}
			var p []float64
			if err == nil {
				p, err = reloaded(m, nil).Predict(t.Context(), c.x)
			}
			if err != nil || !check.IsFinite(floats.Sum(p)) {
				t.Errorf("%s, %s: got %v, %v", name, route, p, err)
			}
		}
		for _, landmarks := range []int{0, 3} {
			for route, o := range map[string]Options{
				"default": {}, "trend": {Trend: &Trend{Linear: true}}, "spline": {Kernel: kernelmat.ThinPlate{}},
				"classes": {Classify: true}, "classes with a trend": {Classify: true, Trend: &Trend{Linear: true}}, "huber": {Loss: Huber},
			} {
				o.Landmarks = landmarks
				m, err := Fit(t.Context(), c.x, c.y, &o)
				check(fmt.Sprint("process ", route, landmarks), m, err)
			}
			for route, o := range map[string]RidgeOptions{
				"trend": {Trend: &Trend{Linear: true}}, "spline": {Kernel: kernelmat.ThinPlate{}},
				"classes": {Loss: Logistic}, "huber": {Loss: Huber}, "quantile": {Loss: Quantile, Quantile: 0.9},
			} {
				o.Landmarks = landmarks
				m, err := FitRidge(t.Context(), c.x, c.y, &o)
				check(fmt.Sprint("ridge ", route, landmarks), m, err)
			}
		}
	}
}

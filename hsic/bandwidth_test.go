package hsic_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestBestBandwidthMatchesAFineGrid(t *testing.T) {
	for _, unit := range []float64{1, 1e-100, 1e100} {
		x, labels := testkit.Normal(1, 60, 2), make([]int, 60)
		for i := range labels {
			labels[i] = i % 2
			x.Set(i, 0, x.At(i, 0)+3*float64(labels[i]))
		}
		want, top := 0.0, math.Inf(-1)
		for sigma := 0.3; sigma < 10; sigma *= 1.01 {
			var sum float64 // for two equal classes Γ is ±1/2
			for i, a := range labels {
				for j, b := range labels {
					sum += float64(1-2*(a^b)) * kernelmat.Gaussian{Sigma: sigma}.Eval(x.RawRowView(i), x.RawRowView(j))
				}
			}
			if sum > top {
				want, top = sigma, sum
			}
		}
		x.Scale(unit, x)
		if got, err := hsic.BestBandwidth(t.Context(), x, labels, nil); err != nil || !(math.Abs(got/unit/want-1) < 0.02) {
			t.Errorf("got %v, %v; want %v", got, err, want*unit)
		}
	}
}

func TestBestBandwidthSeparatesTwins(t *testing.T) {
	const gap = 1e-5
	x, labels := mat.NewDense(40, 1, nil), make([]int, 40)
	for i := range labels {
		labels[i] = i % 2
		x.Set(i, 0, float64(i/2)+gap*float64(i%2))
	}
	if got, err := hsic.BestBandwidth(t.Context(), x, labels, nil); err != nil || !(gap/10 < got && got < gap) {
		t.Errorf("got %v, %v; want a little under %v", got, err, gap)
	}
}

func TestBestBandwidthOfDegenerateRows(t *testing.T) {
	x := mat.NewDense(4, 1, []float64{3, 3, 3, 3})
	if got, err := hsic.BestBandwidth(t.Context(), x, []int{0, 0, 1, 1}, nil); got != 1 || err != nil {
		t.Errorf("equal rows gave %v, %v", got, err)
	}
	if _, err := hsic.BestBandwidth(t.Context(), x, []int{1, 1, 1, 1}, nil); !errors.Is(err, fault.ErrInput) {
		t.Errorf("one class gave %v", err)
	}
}

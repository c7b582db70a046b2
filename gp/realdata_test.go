package gp

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestCO2IsExtrapolatedWithItsSeasons(t *testing.T) {
	file := must(os.Open(testkit.External(t, "data/targets/co2.csv")))
	defer file.Close()
	var years, ppm []float64
	for _, record := range must(csv.NewReader(file).ReadAll())[1:] {
		years, ppm = append(years, must(strconv.ParseFloat(record[0], 64))), append(ppm, must(strconv.ParseFloat(record[1], 64)))
	}
	forecastCO2(t, years, ppm, nil)
	forecastCO2(t, years, ppm, kernel("gaussian + gaussian*periodic(period=1) + rq(sigma=1)"))
}

func forecastCO2(t *testing.T, years, ppm []float64, k kernelmat.Vector) {
	cut := len(years) - 36
	m := must(Fit(t.Context(), column(years[:cut]...), ppm[:cut], &Options{Kernel: k}))
	p, truth := must(m.Posterior(t.Context(), column(years[cut:]...))), ppm[cut:]

	var steps, trueSteps []float64
	covered := 0
	for i, v := range truth {
		if math.Abs(v-p.Mean[i]) < 1.96*p.NoisySD[i] {
			covered++
		}
		if i > 0 {
			steps, trueSteps = append(steps, p.Mean[i]-p.Mean[i-1]), append(trueSteps, v-truth[i-1])
		}
	}
	miss, seasons := rmse(p.Mean, truth), stat.Correlation(steps, trueSteps, nil)
	t.Logf("%v\n%+v\nRMSE %.2f ppm; monthly changes correlate at %.3f; %d of 36 in the 95%% band", m.Kernel(), m.Summary(), miss, seasons, covered)
	if miss > 1.5 || seasons < 0.95 { // the seasons alone have a standard deviation of 2 ppm
		t.Error("the forecast misses the trend or the seasons")
	}
}

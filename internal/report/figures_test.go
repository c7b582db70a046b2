package report

import (
	"testing"
)

func TestReadableKernel(t *testing.T) {
	for _, c := range []struct {
		exact  string
		period float64
		want   string
	}{
		{"2*ard(gaussian(sigma=1), scales=[6.788212, 6.788213])", 0, "2*gaussian(sigma=6.7882)"},
		{"ard(matern52(sigma=1), scales=[2, 3])", 0, "ard(matern52(sigma=1), scales=[2, 3])"},
		{"periodic(sigma=2, period=0.34634)", 11.997071, "periodic(sigma=2, period=11.997)"},
		{"periodic(sigma=2, period=7)", 0, "periodic(sigma=2, period=7)"},
	} {
		if got := readableKernel(c.exact, c.period); got != c.want {
			t.Errorf("%s reads as %s, want %s", c.exact, got, c.want)
		}
	}
}

func TestErrorsShareTheirDecimals(t *testing.T) {
	for _, c := range []struct {
		mean, value float64
		want        string
	}{
		{54.695, 54.1, "54.100"},
		{54.695, 0.85194, "0.852"},
		{0.25, 0.01, "0.01000"},
		{250000, 1234.56, "1235"},
		{2e-9, 1e-9, "1.0000e-09"},
		{0, 0, "0"},
	} {
		if got := (Figure{format: inLabelUnits, Value: c.mean}).Text(c.value); got != c.want {
			t.Errorf("%v beside %v is written %s, want %s", c.value, c.mean, got, c.want)
		}
	}
}

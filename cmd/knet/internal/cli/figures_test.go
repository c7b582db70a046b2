package cli

import (
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/ica"
)

func TestICAAdviceNamesFlags(t *testing.T) {
	got := icaAdvice.Replace(ica.Summary{Components: 2, NearGaussian: 2, Converged: true}.Meaning())
	for _, flag := range []string{"--lags", "--grid", "--edges"} {
		if !strings.Contains(got, flag) {
			t.Errorf("%q does not name %s", got, flag)
		}
	}
}

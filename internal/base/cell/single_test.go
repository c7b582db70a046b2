package cell

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestSinglesAreReadAsTheyPrint(t *testing.T) {
	singles := []float32{0.1, -3, 0.25, 1e-30, 1.2345679e8, 3e38, float32(math.Inf(1))}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		size := math.Pow10(rng.IntN(20) - 11)
		singles = append(singles, float32(rng.NormFloat64()*size), float32(float64(rng.IntN(2000))*size))
	}
	for _, v := range singles {
		if want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64); AsWritten(v) != want {
			t.Fatalf("%v is read as %v", want, AsWritten(v))
		}
	}
}

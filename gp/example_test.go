package gp_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func ExampleFit() {
	x, y := mat.NewDense(30, 1, nil), make([]float64, 30)
	for i := range y {
		x.Set(i, 0, float64(i)/3)
		y[i] = math.Sin(x.At(i, 0))
	}
	ctx := context.Background()
	model, err := gp.Fit(ctx, x, y, &gp.Options{Noise: 0.01})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Posterior(ctx, mat.NewDense(2, 1, []float64{math.Pi / 2, 30}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("among the data: %.1f ± %.1f\n", p.Mean[0], 2*p.SD[0])
	fmt.Printf("far from them:  %.1f ± %.1f\n", p.Mean[1], 2*p.SD[1])
	// Output:
	// among the data: 1.0 ± 0.1
	// far from them:  0.2 ± 2.5
}

func ExampleFitRidgeOf() {
	words := []string{"aab", "abb", "bbb", "aaaa", "ab", "b"}
	countsOfA := []float64{2, 1, 0, 4, 1, 0}
	ctx := context.Background()
	model, err := gp.FitRidgeOf(ctx, kernelmat.Spectrum{Length: 1}, words, countsOfA, &gp.RidgeOptions{ZeroMean: true})
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := model.Predict(ctx, []string{"ababa"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", predictions[0])
	// Output: 3.00
}

package knet_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/knet"
)

// The class is the ring that the first two columns lie in. The others are noise.
func ExampleFit() {
	rng := rand.New(rand.NewPCG(1, 2))
	x, labels := mat.NewDense(300, 5, nil), make([]int, 300)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	for i := range labels {
		if math.Hypot(x.At(i, 0), x.At(i, 1)) > 1.2 {
			labels[i] = 1
		}
	}
	model, err := knet.Fit(context.Background(), x, labels, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.ClassifyRow([]float64{0.1, -0.2, 1, 1, 1}))
	fmt.Println(model.ClassifyRow([]float64{1.5, -1.2, 0, 0, 0}))
	fmt.Println("the first two columns dominate:", floats.Sum(model.ColumnWeights()[:2]) > 0.8)
	// Output:
	// 0 <nil>
	// 1 <nil>
	// the first two columns dominate: true
}

func ExampleFitRegression() {
	x, y := mat.NewDense(100, 1, nil), make([]float64, 100)
	for i := range y {
		x.Set(i, 0, float64(i)/10)
		y[i] = math.Sin(x.At(i, 0))
	}
	model, err := knet.FitRegression(context.Background(), x, y, &knet.Options{Effort: 2})
	if err != nil {
		log.Fatal(err)
	}
	peak, err := model.PredictRow([]float64{math.Pi / 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", peak)
	// Output: 1.0
}

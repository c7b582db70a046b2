package ica_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/ica"
)

func ExampleModel_Transform() {
	ctx, x := context.Background(), mat.NewDense(500, 2, nil)
	for i := range 500 {
		tone, saw := math.Sin(float64(i)/5), float64(i%37)/18-1
		x.SetRow(i, []float64{tone + 0.5*saw, 0.3*tone + saw})
	}
	model, err := ica.Fit(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	sources, err := model.Transform(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sources.Dims())
	// Output: 500 2
}

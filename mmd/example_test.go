package mmd_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/mmd"
)

func ExampleTest() {
	x := mat.NewDense(3, 1, []float64{0, 1, 2})
	y := mat.NewDense(3, 1, []float64{10, 11, 12})
	res, err := mmd.Test(context.Background(), x, y, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("p = %v over all %d splits\n", res.PValue, res.Permutations)
	// Output: p = 0.1 over all 20 splits
}

// A reference is prepared once, and then checks each batch for drift.
func ExampleReference() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 2))
	draw := func(rows int, spread float64) mat.Matrix {
		m := mat.NewDense(rows, 3, nil)
		m.Apply(func(int, int, float64) float64 { return spread * rng.NormFloat64() }, m)
		return m
	}
	reference, err := mmd.NewReference(ctx, draw(500, 1), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, spread := range []float64{1, 2} {
		res, err := reference.Test(ctx, draw(50, spread))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("spread", spread, "drifted:", res.PValue < 0.01)
	}
	// Output:
	// spread 1 drifted: false
	// spread 2 drifted: true
}

package hsic_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/hsic"
)

// Points on a circle are uncorrelated, but far from independent.
func ExampleTest() {
	x, y := make([]float64, 200), make([]float64, 200)
	for i := range x {
		x[i], y[i] = math.Sincos(float64(i))
	}
	res, err := hsic.Test(context.Background(), hsic.Column(x), hsic.Column(y), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Null, res.PValue)
	// Output: permutation 0.001
}

// Any two of a, b and a XOR b are independent, but the three are not.
func ExampleTestJoint() {
	var a, b, c []int
	for i := range 40 {
		a, b, c = append(a, i&1), append(b, i>>1&1), append(c, (i^i>>1)&1)
	}
	variables := []hsic.Variable{hsic.Categorical(a), hsic.Categorical(b), hsic.Categorical(c)}
	for _, count := range []int{2, 3} {
		res, err := hsic.TestJoint(context.Background(), variables[:count], nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(count, "variables: p =", res.PValue)
	}
	// Output:
	// 2 variables: p = 1
	// 3 variables: p = 0.001
}

func ExampleSelect() {
	rng := rand.New(rand.NewPCG(1, 2))
	x, sameSign := mat.NewDense(300, 50, nil), make([]bool, 300)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range sameSign {
		sameSign[i] = x.At(i, 12)*x.At(i, 40) > 0
	}
	selection, err := hsic.Select(context.Background(), x, hsic.Categorical(sameSign), 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range selection.Features {
		fmt.Println("column", f.Column, "with", f.Partner)
	}
	// Output:
	// column 12 with 40
	// column 40 with 12
}

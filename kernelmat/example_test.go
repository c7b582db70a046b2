package kernelmat_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/kernelmat"
)

func ExampleGram() {
	x := mat.NewDense(3, 1, []float64{0, 1, 3})
	k, err := kernelmat.Gram(context.Background(), kernelmat.Gaussian{Sigma: 1}, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", mat.Formatted(k))
	// Output:
	// ⎡1.000  0.607  0.011⎤
	// ⎢0.607  1.000  0.135⎥
	// ⎣0.011  0.135  1.000⎦
}

// The kernel trick: (a·b)² is the dot product of φ(x) = (x₁², √2·x₁x₂, x₂²),
// found without computing φ.
func ExamplePolynomial_Features() {
	k := kernelmat.Polynomial{Degree: 2}
	x := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	phi, err := k.Features(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("φ(a)      = %.3f\n", phi.RawRowView(0))
	fmt.Printf("φ(a)·φ(b) = %.3f\n", mat.Dot(phi.RowView(0), phi.RowView(1)))
	fmt.Printf("k(a, b)   = %.3f\n", k.Eval(x.RawRowView(0), x.RawRowView(1)))
	// Output:
	// φ(a)      = [1.000 2.828 4.000]
	// φ(a)·φ(b) = 121.000
	// k(a, b)   = 121.000
}

func ExampleChooseBandwidth() {
	k, err := kernelmat.Parse("gaussian*periodic(period=1) + linear")
	if err != nil {
		log.Fatal(err)
	}
	if k, err = kernelmat.ChooseBandwidth(k, mat.NewDense(3, 1, []float64{0, 1, 3}), 0, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(k)
	// Output: gaussian(sigma=2)*periodic(sigma=1, period=1) + linear
}

func ExampleNewSourceOf() {
	src, err := kernelmat.NewSourceOf(kernelmat.Spectrum{Length: 2}, []string{"cat", "car", "bar"}, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	k, err := src.Dense(context.Background(), 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(k))
	// Output:
	// ⎡2  1  0⎤
	// ⎢1  2  1⎥
	// ⎣0  1  2⎦
}

package svm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm"
)

// No line separates XOR, but a Gaussian kernel does.
func ExampleFit() {
	x := mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1})
	opts := &svm.Options{Kernel: kernelmat.Gaussian{Sigma: 0.5}, C: 10}
	model, err := svm.Fit(context.Background(), x, []int{0, 1, 1, 0}, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.ClassifyRow([]float64{0.9, 0.2}))
	// Output: 1 <nil>
}

// C and σ are searched, since they are not given.
func ExampleFitRegression() {
	x, y := mat.NewDense(100, 1, nil), make([]float64, 100)
	for i := range y {
		x.Set(i, 0, float64(i)/10)
		y[i] = math.Sin(x.At(i, 0))
	}
	model, err := svm.FitRegression(context.Background(), x, y, &svm.Options{Epsilon: 0.005})
	if err != nil {
		log.Fatal(err)
	}
	peak, _ := model.PredictRow([]float64{math.Pi / 2})
	fmt.Printf("%.1f\n", peak)
	// Output: 1.0
}

func ExampleFitOf() {
	ctx := context.Background()
	words := []string{"walking", "singing", "reading", "walked", "jumped", "painted"}
	model, err := svm.FitOf(ctx, kernelmat.Spectrum{Length: 2}, words, []int{1, 1, 1, 2, 2, 2}, &svm.Options{C: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Classify(ctx, []string{"cooking", "cooked"}))
	// Output: [1 2] <nil>
}

func ExampleReadLIBSVM() {
	file := strings.NewReader(`svm_type c_svc
kernel_type linear
nr_class 2
total_sv 2
rho 0
label 1 -1
nr_sv 1 1
SV
0.5 1:1
-0.5 1:-1
`)
	model, _, err := svm.ReadLIBSVM(file, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.ClassifyRow([]float64{-3}))
	// Output: -1 <nil>
}

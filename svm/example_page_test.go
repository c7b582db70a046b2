package svm_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm"
)

// The same labels are learned from rows of numbers and from sequences.
func Example() {
	ctx, labels := context.Background(), []int{0, 0, 0, 1, 1, 1}
	x, row := mat.NewDense(6, 1, []float64{0, 1, 2, 7, 8, 9}), []float64{7.5}
	sequences := []string{"aaaacg", "caaaag", "gaaaaa", "ttttcg", "cttttg", "gttttt"}

	model, err := svm.Fit(ctx, x, labels, nil) // searches C and σ
	if err != nil {
		log.Fatal(err)
	}
	label, err := model.ClassifyRow(row) // does not allocate
	if err != nil {
		log.Fatal(err)
	}
	texts, err := svm.FitOf(ctx, kernelmat.Spectrum{Length: 4}, sequences, labels, nil)
	if err != nil {
		log.Fatal(err)
	}
	found, err := texts.Classify(ctx, []string{"ccaaaa"})
	fmt.Println(label, found, err)
	// Output: 1 [0] <nil>
}

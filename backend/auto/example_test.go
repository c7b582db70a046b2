package auto_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
)

func ExampleDefault() {
	a, values := mat.NewDense(2, 2, []float64{5, 2, 2, 2}), make([]float64, 2)
	if err := auto.Default().EigenSym(a.RawMatrix(), values); err != nil {
		log.Fatal(err)
	}
	for i, value := range values {
		fmt.Printf("%.3f along %.3f\n", value, a.RawRowView(i))
	}
	// Output:
	// 6.000 along [0.894 0.447]
	// 1.000 along [-0.447 0.894]
}

func ExampleNamed() {
	be, err := auto.Named("pure")
	if err != nil {
		log.Fatal(err)
	}
	be = be.WithThreads(4) // pass it on as the Backend of any method's options
	fmt.Println(be.Name(), be.Threads())
	// Output: pure 4
}

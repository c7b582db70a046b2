package kernelnet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

func ExampleFit_wine() {
	wine, err := dataset.Builtin("wine")
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernelnet.Fit(context.Background(), wine, nil)
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(context.Background(), wine.Rows([]int{0}), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Classes[p.Labels[0]])
	// Output: class_0
}

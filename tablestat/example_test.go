package tablestat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/tablestat"
)

func ExampleIndependence() {
	iris, err := dataset.Builtin("iris")
	if err != nil {
		log.Fatal(err)
	}
	groups := []tablestat.Group{{Columns: []string{"sepal_length"}}, {Columns: []string{"petal_width"}}}
	for _, given := range [][]string{nil, {"petal_length", "label"}} {
		d, err := tablestat.Independence(context.Background(), iris, groups, &tablestat.Options{Given: given})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(d.Given, d.Dependent)
	}
	// Output:
	// [] true
	// [petal_length label] false
}

func ExampleCompareBy() {
	iris, err := dataset.Builtin("iris")
	if err != nil {
		log.Fatal(err)
	}
	species, err := iris.Target("label", dataset.Classify)
	if err != nil {
		log.Fatal(err)
	}
	all, err := tablestat.CompareBy(context.Background(), iris, species, &tablestat.Options{Reference: "virginica"})
	if err != nil {
		log.Fatal(err)
	}
	for _, batch := range all.Batches {
		fmt.Println(batch.Samples[1], batch.Different)
	}
	// Output:
	// label=setosa true
	// label=versicolor true
}

package tablestat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/tablestat"
)

func Example() {
	ctx := context.Background()
	iris, err := dataset.Builtin("iris")
	if err != nil {
		log.Fatal(err)
	}
	groups := []tablestat.Group{{Columns: []string{"sepal_length"}}, {Columns: []string{"petal_width"}}}
	d, err := tablestat.Independence(ctx, iris, groups, &tablestat.Options{Given: []string{"label"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Given, d.Dependent)
	// Output: [label] true
}

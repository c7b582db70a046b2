package dataset_test

import (
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet/dataset"
)

func ExampleEncoder() {
	train, err := dataset.FromRecords([]string{"mass", "tree", "sold"}, [][]string{
		{"1", "oak", "yes"},
		{"3", "elm", "no"},
	})
	if err != nil {
		log.Fatal(err)
	}
	encoder, err := dataset.NewEncoder(train, &dataset.EncoderOptions{Label: "sold"})
	if err != nil {
		log.Fatal(err)
	}
	row := make([]float64, encoder.Width())
	if err := encoder.EncodeRecord(row, map[string]string{"tree": "oak", "mass": "4"}, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(encoder.Names(), row)
	// Output: [mass tree=elm tree=oak] [2 0 1]
}

func ExampleBuiltin() {
	iris, err := dataset.Builtin("iris")
	if err != nil {
		log.Fatal(err)
	}
	target, err := iris.Target("label", dataset.Auto)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(iris.Len(), target.Classes)
	// Output: 150 [setosa versicolor virginica]
}

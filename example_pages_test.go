package kernelnet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

func ExampleFitStream_pages() {
	ctx, pages := context.Background(), 3
	fetch := func(page int) (*dataset.Table, error) {
		var records [][]string
		for i := range 40 {
			days := (7*i + page) % 60
			records = append(records, []string{fmt.Sprint(days), fmt.Sprint(days > 30)})
		}
		return dataset.FromRecords([]string{"idle_days", "churned"}, records)
	}
	batches := func(yield func(*dataset.Table, error) bool) {
		for page := range pages {
			if !yield(fetch(page)) { // your own function, which returns a table and an error
				return
			}
		}
	}
	model, err := kernelnet.FitStream(ctx, batches, &kernelnet.Options{Label: "churned", MaxMemory: 1 << 30})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictRecord(map[string]string{"idle_days": "50"})
	fmt.Println(p.Class, err)
	// Output: true <nil>
}

func ExampleModel_ONNX() {
	ctx := context.Background()
	model, err := kernelnet.Load("testdata/golden/svm-probability.knet")
	if err != nil {
		log.Fatal(err)
	}
	file, err := model.ONNX(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Inputs, file.Outputs) // file.Save(path) writes file.Data
	// Output: [{mass number} {len number} {soil category}] [prediction probabilities]
}

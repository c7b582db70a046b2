package kernelnet_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

// Train on a table, save the model, load it, and predict one raw record.
func Example() {
	iris, err := dataset.Builtin("iris")
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernelnet.Fit(context.Background(), iris, nil)
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(os.TempDir(), fmt.Sprintf("iris-%d.knet", os.Getpid()))
	if err := model.Save(path); err != nil {
		log.Fatal(err)
	}
	defer os.Remove(path)

	served, err := kernelnet.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	p, err := served.PredictRecord(map[string]string{
		"sepal_length": "5.0", "sepal_width": "3.4", "petal_length": "1.5", "petal_width": "0.2",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Class, p.Probabilities[0] > 0.9)
	// Output: setosa true
}

func ExampleModel_Predict() {
	train, err := dataset.FromRecords([]string{"dose", "response"}, [][]string{
		{"0", "1.0"}, {"0.5", "1.9"}, {"1", "2.7"}, {"2", "3.6"}, {"3", "3.9"}, {"4", "4.0"},
	})
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernelnet.Fit(context.Background(), train, &kernelnet.Options{Method: kernelnet.GP})
	if err != nil {
		log.Fatal(err)
	}
	doses, err := dataset.New(dataset.Column{Name: "dose", Numbers: []float64{1.5, 9}})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(context.Background(), doses, &kernelnet.PredictOptions{Spread: kernelnet.WithNoise})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %v\n", p.Values[0], p.SD[1] > p.SD[0])
	// Output: 3 true
}

func ExampleCrossValidate() {
	wine, err := dataset.Builtin("wine")
	if err != nil {
		log.Fatal(err)
	}
	options := &kernelnet.Options{Method: kernelnet.SVM, Kernel: "matern52", C: 10}
	v, err := kernelnet.CrossValidate(context.Background(), wine, options, &kernelnet.CVOptions{Folds: 5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Pooled.Rows, v.Pooled.Accuracy > 0.95)
	// Output: 178 true
}

// Find the place and the options of an error without reading its text.
func Example_errors() {
	wine, err := dataset.Builtin("wine")
	if err != nil {
		log.Fatal(err)
	}
	_, err = kernelnet.Fit(context.Background(), wine, &kernelnet.Options{C: 10})
	if e, ok := errors.AsType[*fault.Error](err); ok {
		fmt.Println(e.Options[0].Name, e.Place.Line)
		fmt.Println(e.Reword(func(o fault.Option) string { return "the box " + o.Name }))
	}
	// Output:
	// C 0
	// the box C does not apply to the method knet; leave it out, or choose the method svm
}

func ExampleModel_PredictOne() {
	ctx := context.Background()
	iris, err := dataset.Builtin("iris")
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernelnet.Fit(ctx, iris, &kernelnet.Options{Label: "petal_width", Ignore: []string{"label"}})
	if err != nil {
		log.Fatal(err)
	}
	var record map[string]any
	if err := json.Unmarshal([]byte(`{"sepal_length": 6.5, "sepal_width": null, "petal_length": 5.5}`), &record); err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictOne(ctx, record, &kernelnet.PredictOptions{Interval: 0.9, Novelty: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Lower < 2 && 2 < p.Upper, p.Novelty > 0.05)

	why, err := model.ExplainOne(ctx, record, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Summary().Columns[floats.MaxIdx(why.Shares)])
	// Output:
	// true true
	// petal_length
}

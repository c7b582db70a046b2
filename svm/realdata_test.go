package svm

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func external(t *testing.T, name string) *dataset.Table {
	return must(table.Read(t.Context(), testkit.External(t, "data/"+name), nil))
}

func cyclic(n, folds, fold int) (train, test []int) {
	for i := range n {
		if i%folds == fold {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	return train, test
}

// divided holds out every fifth row of a table, and scales by the others.
type divided struct {
	x, testX           *mat.Dense
	labels, testLabels []int
	y, testY           []float64
}

func splitTable(table *dataset.Table, task dataset.Task, fold int) (s divided) {
	train, test := cyclic(table.Len(), 5, fold)
	name := table.Names()[len(table.Names())-1]
	target := must(table.Target(name, task))
	encoder := must(dataset.NewEncoder(table.Rows(train), &dataset.EncoderOptions{Label: name}))
	s.x, s.testX = must(encoder.Encode(table.Rows(train), nil)), must(encoder.Encode(table.Rows(test), nil))
	if task == dataset.Regress {
		s.y, s.testY = dense.Pick(target.Values, train), dense.Pick(target.Values, test)
	} else {
		s.labels, s.testLabels = dense.Pick(target.Labels, train), dense.Pick(target.Labels, test)
	}
	return s
}

func TestLabelsAgreeWithLIBSVM(t *testing.T) {
	for _, name := range []string{"letter", "dna", "spam"} {
		t.Run(name, func(t *testing.T) {
			s, p := splitTable(external(t, "classes/"+name+".csv"), dataset.Classify, 0), newPeer(t)
			p.write("train", sparseText(s.x, s.labels))
			p.write("test", sparseText(s.testX, s.testLabels))
			p.run("svm-train -c 10 train model") // its γ is 1/columns
			out, _ := p.predict(false)

			_, columns := s.x.Dims()
			m := must(Fit(t.Context(), s.x, s.labels, &Options{C: 10, Kernel: kernelmat.Gaussian{Sigma: math.Sqrt(float64(columns) / 2)}}))
			got := must(m.Classify(t.Context(), s.testX))
			same := agreement(got, integers(mat.Col(nil, 0, out)))
			t.Logf("agreement %.4f, accuracy %.4f", same, agreement(got, s.testLabels))
			if same < 0.99 {
				t.Error("the agreement is below 0.99")
			}
		})
	}
}

// crossValidated is the accuracy over ten cyclic folds, each with its own search for C.
func crossValidated[T any](t *testing.T, kernel string, samples []T, labels []int) float64 {
	var correct float64
	for fold := range 10 {
		train, test := cyclic(len(labels), 10, fold)
		m := must(FitOf(t.Context(), must(kernelmat.ParseOf[T](kernel)), dense.Pick(samples, train), dense.Pick(labels, train), nil))
		correct += agreement(must(m.Classify(t.Context(), dense.Pick(samples, test))), dense.Pick(labels, test)) * float64(len(test))
	}
	t.Logf("%s: accuracy %.4f", kernel, correct/float64(len(labels)))
	return correct / float64(len(labels))
}

func TestPromoters(t *testing.T) {
	data := external(t, "structured/promoters.csv")
	texts := make([]string, data.Len())
	for i := range texts {
		texts[i] = data.Columns()[0].Text(i)
	}
	if crossValidated(t, "spectrum(length=4)", texts, must(data.Target(data.Names()[1], dataset.Classify)).Labels) < 0.85 {
		t.Error("the accuracy is below 0.85")
	}
}

func TestMUTAG(t *testing.T) {
	data := must(table.Read(t.Context(), testkit.External(t, "data/structured/MUTAG"), nil))
	graphs := must(structured.Graphs(data, structured.GraphColumn))
	if crossValidated(t, "wl(rounds=3)", graphs, must(data.Target("label", dataset.Classify)).Labels) < 0.8 {
		t.Error("the accuracy is below 0.8")
	}
}

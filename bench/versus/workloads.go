package main

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
)

// workloads are the main fits, whose use of threads is measured. Each loads its data, and returns
// work that answers with the log loss, the RMSE or the share of errors on held-out rows.
var workloads = []struct {
	name    string
	prepare func(*suite) work
}{
	{"knet-letter", func(s *suite) work { return s.tableFit(s.load("classes", "letter"), kernelnet.KNet, dataset.Classify) }},
	{"knet-adult", func(s *suite) work { return s.tableFit(s.load("tables", "adult"), kernelnet.KNet, dataset.Classify) }},
	{"knet-diamonds", func(s *suite) work { return s.tableFit(s.load("tables", "diamonds"), kernelnet.KNet, dataset.Regress) }},
	{"knet-rings", func(s *suite) work {
		return s.tableFit(dataset.Rings(s.size(250_000, 200), 1), kernelnet.KNet, dataset.Classify)
	}},
	{"paper-face", func(s *suite) work { return s.tableFit(s.load("paper", "face"), kernelnet.KNetPaper, dataset.Classify) }},
	{"paper-letter", func(s *suite) work {
		return s.tableFit(s.load("classes", "letter"), kernelnet.KNetPaper, dataset.Classify)
	}},
	{"svm-electricity", func(s *suite) work { return s.svmFit(s.fold("tables", "electricity")) }},
	{"svm-images", func(s *suite) work { return s.svmFit(s.images(20_000, 2000)) }},
	{"ridge", func(s *suite) work { return s.wavesFit(s.size(5000, 200), exactRidge) }},
	{"gp", func(s *suite) work { return s.wavesFit(s.size(1000, 150), optimisedGP) }},
}

// onWorkloads returns a comparison for each workload, named PREFIX-NAME.
func onWorkloads(prefix string, compare func(s *suite, title string, j judge, w work)) (all []comparison) {
	for _, w := range workloads {
		all = append(all, comparison{prefix + "-" + w.name, func(s *suite) { compare(s, w.name+" fit", sameLoss, w.prepare(s)) }})
	}
	return all
}

func (s *suite) tableFit(t *dataset.Table, method kernelnet.Method, task dataset.Task) work {
	trainRows, testRows := sets.Fold(t.Len(), 0)
	train, held := t.Rows(trainRows), t.Rows(testRows)
	return func(be backend.Backend) answer {
		model := must(kernelnet.Fit(s.ctx, train, &kernelnet.Options{Method: method, Task: task, Backend: be}))
		return func() []float64 {
			m := must(model.Evaluate(s.ctx, held, ""))
			return []float64{m.LogLoss + m.RMSE} // the other task's is 0
		}
	}
}

func (s *suite) svmFit(d *sets.Split) work {
	return func(be backend.Backend) answer {
		model := must(fixedSVM(s.ctx, d, be))
		return func() []float64 {
			return []float64{1 - sets.Accuracy(must(model.Classify(s.ctx, d.TestX)), d.TestLabels)}
		}
	}
}

func (s *suite) wavesFit(rows int, fit regression) work {
	x, y := sets.Waves(rows, 1)
	fresh, want := sets.Waves(100, 3)
	return func(be backend.Backend) answer {
		model := must(fit(s.ctx, x, y, be))
		return func() []float64 {
			return []float64{floats.Distance(must(model.Predict(s.ctx, fresh)), want, 2) / math.Sqrt(float64(len(want)))}
		}
	}
}

package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/knet"
	"github.com/kernelnet/kernelnet/svm"
)

type classifier interface {
	Classify(context.Context, mat.Matrix) ([]int, error)
}

// trainer fits one kind of classifier.
type trainer func(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error)

func network(opts knet.Options) trainer {
	return func(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error) {
		opts.Backend = be
		return knet.Fit(ctx, d.X, d.Labels, &opts)
	}
}

func searchedSVM(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error) {
	return svm.Fit(ctx, d.X, d.Labels, &svm.Options{Backend: be})
}

// fixedSVM has C = 10 and γ = 1/columns.
func fixedSVM(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error) {
	return svm.Fit(ctx, d.X, d.Labels, &svm.Options{Kernel: unitGamma(d.X), C: 10, Backend: be})
}

// classify times fitting and prediction on each backend. Both answer with the
// labels of the test rows.
func (s *suite) classify(d *sets.Split, train trainer) (fits, predictions []timing) {
	for _, be := range s.backends {
		var model classifier
		fit := s.time(be, func(be backend.Backend) answer {
			model = must(train(s.ctx, d, be))
			return answerOf()
		})
		prediction := s.time(be, func(backend.Backend) answer {
			return answerOf(numbers(must(model.Classify(s.ctx, d.TestX)))...)
		})
		fit.Answer = prediction.Answer
		fits, predictions = append(fits, fit), append(predictions, prediction)
	}
	return fits, predictions
}

func problem(d *sets.Split) inputs {
	return inputs{"x": d.X, "y": column(numbers(d.Labels)), "test": d.TestX}
}

// againstSVC compares our SVM with scikit-learn's, and returns the latter's fit.
func (s *suite) againstSVC(name string, d *sets.Split) timing {
	fits, predictions := s.classify(d, fixedSVM)
	peer := s.peer("svc", problem(d))
	s.compare("SVM fit, "+name, fits, peer[0], sameLabels(d.TestLabels))
	s.compare("SVM prediction, "+name, predictions, peer[1], sameLabels(d.TestLabels))
	return peer[0]
}

// againstOneDAL compares our SVM's fit with scikit-learn-intelex's, in single precision.
func (s *suite) againstOneDAL(name string, d *sets.Split) {
	intel := *s
	intel.python = s.interpreter(&s.intelex, "intelex")
	fits, _ := s.classify(d, fixedSVM)
	s.compare("SVM fit, "+name, fits, intel.peer("svc_onedal", problem(d))[0], sameLabels(d.TestLabels))
}

func letterSVM(s *suite) {
	t := s.load("classes", "letter")
	s.againstSVC("letter", must(sets.Holdout(t, func(row int) bool { return row >= t.Len()*3/4 })))
}

func letterKNet(s *suite) {
	d := s.fold("classes", "letter")
	fits, _ := s.classify(d, network(knet.Options{}))
	if len(fits) == 1 {
		s.compare("`knet` fit, letter", fits, timing{}, func(ours, _ []float64) (string, bool) {
			return fmt.Sprintf("accuracy %.4f", sets.Accuracy(ours, numbers(d.TestLabels))), true
		})
	}
	s.compareBackends("`knet` fit, letter", fits, accuracies(d.TestLabels))
}

func letterGrid(s *suite) {
	d := s.fold("classes", "letter")
	networks, _ := s.classify(d, network(knet.Options{}))
	machines, _ := s.classify(d, searchedSVM)
	peer := s.peer("svc_grid", problem(d))[0]
	s.compare("`knet` fit, letter", networks, peer, accuracies(d.TestLabels))
	s.compare("SVM with its search, letter", machines, peer, accuracies(d.TestLabels))
}

// fashionMNIST sets both the SVM and the default KNet against one fit of SVC.
func fashionMNIST(s *suite) {
	d := s.images(60_000, 10_000)
	peer := s.againstSVC("Fashion-MNIST", d)
	fits, _ := s.classify(d, network(knet.Options{}))
	s.compare("`knet` fit, Fashion-MNIST", fits, peer, accuracies(d.TestLabels))
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// againstOneDAL compares our SVM's fit with scikit-learn-intelex's, in single precision.
func (s *suite) againstOneDAL(name string, d *sets.Split, atLeast float64) error {
	if s.intelex == "" {
		return fmt.Errorf("scikit-learn-intelex: %w; pass -intelex, as bench/README.md describes", fs.ErrNotExist)
	}
	fits, _, err := s.classify(d, fixedSVM)
	if err != nil {
		return err
	}
	intel := *s
	intel.python = s.intelex
	peer, err := intel.peer("svc_onedal", problem(d))
	if err == nil {
		s.compare("SVM fit, "+name, fits, peer[0], goal{atLeast: atLeast, eitherBuild: true}, sameLabels(d.TestLabels))
	}
	return err
}

func electricityAgainstOneDAL(s *suite) error {
	t, err := s.load("tables", "electricity")
	if err != nil {
		return err
	}
	d, err := sets.Cyclic(t, 5, 0)
	if err != nil {
		return err
	}
	return s.againstOneDAL("electricity", d, 1.5)
}

func fashionAgainstOneDAL(s *suite) error {
	d, err := sets.FashionMNIST(s.fashion, s.size(60_000, 300), s.size(10_000, 200))
	if err != nil {
		return err
	}
	return s.againstOneDAL("Fashion-MNIST", d, 2.5)
}

// sparseSVM compares two whole commands on one LIBSVM file of TF-IDF weights.
func sparseSVM(s *suite) error {
	messages := filepath.Join(s.data, "wide", "sms_spam.csv")
	if _, err := os.Stat(messages); err != nil {
		return err
	}
	if _, err := exec.LookPath("svm-train"); errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("svm-train: %w; it is in Debian's libsvm-tools", fs.ErrNotExist)
	}
	_, err := output(exec.CommandContext(s.ctx, s.python, "-B", "bench/peers/tfidf.py", messages,
		filepath.Join(s.dir, "train.svm"), filepath.Join(s.dir, "test.svm")), nil)
	if err = cmp.Or(err, s.build()); err != nil {
		return err
	}
	libsvm := func(command string) error {
		args := strings.Fields(command)
		cmd := exec.CommandContext(s.ctx, args[0], args[1:]...)
		cmd.Dir = s.dir
		_, err := output(cmd, nil)
		return err
	}
	peer, err := s.time(s.backends[0], func(backend.Backend) (answer, error) {
		return answerOf(), libsvm("svm-train -t 0 -c 1 -m 2000 train.svm theirs.model")
	})
	if err = cmp.Or(err, libsvm("svm-predict test.svm theirs.model theirs.txt")); err != nil {
		return err
	}
	peer.Side = "`svm-train`"
	truth, errTruth := s.firstFields("test.svm")
	theirs, errTheirs := s.firstFields("theirs.txt")
	if err := cmp.Or(errTruth, errTheirs); err != nil {
		return err
	}
	peer.Answer = numbers(theirs)

	for _, be := range s.backends {
		var peak, highest float64
		ours, err := s.time(be, func(be backend.Backend) (answer, error) {
			err := s.knet(be, "fit train.svm --method svm --kernel linear --C 1 -o model", new(any), &peak)
			highest = max(highest, peak)
			return answerOf(), err
		})
		if err = cmp.Or(err, s.knet(be, "predict model test.svm -o ours.csv", new(any), nil)); err != nil {
			return err
		}
		labels, errLabels := s.firstFields("ours.csv")
		model, errModel := os.Stat(filepath.Join(s.dir, "model"))
		if err := cmp.Or(errLabels, errModel); err != nil {
			return err
		}
		ours.Answer = numbers(labels)
		s.compare("`knet fit`, linear SVM on sparse text", []timing{ours}, peer, goal{atLeast: 1, eitherBuild: true},
			func(ours, theirs []float64) (string, bool) {
				text, agree := sameLabels(truth)(ours, theirs)
				return fmt.Sprintf("%s; %s; model of %s (< 5 MB: %s)", text, peakVerdict(highest, 200<<20),
					memory.Format(float64(model.Size())), met(model.Size() < 5e6)), agree
			})
	}
	return nil
}

// firstFields returns the label that starts each line of a file, after any header.
func (s *suite) firstFields(name string) (labels []int, err error) {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
		first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if label, bad := strconv.Atoi(first); bad == nil {
			labels = append(labels, label)
		} else if i > 0 {
			return nil, fmt.Errorf("%s: %w", name, bad)
		}
	}
	return labels, err
}

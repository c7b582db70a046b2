package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// sparseSVM compares two whole commands on one LIBSVM file of TF-IDF weights.
func sparseSVM(s *suite) {
	messages := filepath.Join(s.data, "wide", "sms_spam.csv")
	must(os.Stat(messages))
	if _, err := exec.LookPath("svm-train"); err != nil {
		check(fmt.Errorf("svm-train: %w; it is in Debian's libsvm-tools", fs.ErrNotExist))
	}
	output(exec.CommandContext(s.ctx, s.interpreter(&s.python, "all"), "-B", "bench/peers/tfidf.py", messages, s.path("train.svm"), s.path("test.svm")), nil)
	peer := s.time(s.backends[0], func(backend.Backend) answer {
		output(s.command("svm-train", "-t 0 -c 1 -m 2000 train.svm theirs.model"), nil)
		return func() []float64 {
			output(s.command("svm-predict", "test.svm theirs.model theirs.txt"), nil)
			return numbers(s.firstFields("theirs.txt", 0))
		}
	})
	peer.Side = "`svm-train`"

	knet := s.build(true)
	var peak, highest float64
	ours := s.onBackends(func(be backend.Backend) answer {
		knet.run(be, "fit train.svm --method svm --kernel linear --C 1 -o model", &peak)
		highest = max(highest, peak)
		return func() []float64 {
			knet.run(be, "predict model test.svm -o ours.csv", nil)
			return numbers(s.firstFields("ours.csv", 1))
		}
	})
	size := memory.Format(float64(must(os.Stat(s.path("model"))).Size()))
	s.compare("`knet fit`, linear SVM on sparse text", ours, peer, func(ours, theirs []float64) (string, bool) {
		text, agree := sameLabels(s.firstFields("test.svm", 0))(ours, theirs)
		return fmt.Sprintf("%s; %s; model of %s", text, peakText(highest), size), agree
	})
}

// firstFields returns the label that starts each line of a file, after so many lines of header.
func (s *suite) firstFields(name string, header int) (labels []int) {
	text := strings.TrimSpace(string(must(os.ReadFile(s.path(name)))))
	for _, line := range strings.Split(text, "\n")[header:] {
		labels = append(labels, must(strconv.Atoi(strings.Fields(line)[0])))
	}
	return labels
}

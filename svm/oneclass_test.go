package svm

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestOneClassEqualsLIBSVM(t *testing.T) {
	p := newPeer(t)
	x, labels := blobs(1, 701, 3, 2, 0.4)
	test, _ := blobs(2, 200, 3, 2, 0.8)
	p.write("train", sparseText(x, labels))
	p.write("test", sparseText(test, make([]int, 200)))
	for flags, c := range map[string]struct {
		nu     float64
		kernel kernelmat.Vector
	}{"": {}, "-n 0.07 -g 2": {0.07, kernelmat.Gaussian{Sigma: 0.5}}} {
		m := must(FitOneClass(t.Context(), x, c.nu, &Options{Kernel: c.kernel, Tolerance: 1e-7}))
		got := must(m.Predict(t.Context(), test))

		// LIBSVM prints only signs, so its decisions are those of its file read as a regression.
		p.run(fmt.Sprintf("svm-train -s 2 -e 1e-7 %s train model", flags))
		p.write("model", bytes.Replace(p.read("model"), []byte("one_class"), []byte("epsilon_svr"), 1))
		if want, _ := p.predict(false); !floats.EqualApprox(got, mat.Col(nil, 0, want), 1e-4) {
			t.Errorf("%q: the decisions differ by %v", flags, floats.Distance(got, mat.Col(nil, 0, want), math.Inf(1)))
		}
		p.export(m)
		signs, _ := p.predict(false)
		for i, decision := range got {
			if signs.At(i, 0) != math.Copysign(1, decision) {
				t.Errorf("%q: svm-predict gives %v where the decision is %v", flags, signs.At(i, 0), decision)
			}
		}
	}
}

// At the optimum the share nu of the rows lie outside, but for those on the boundary.
func TestOneClassOfManyRowsLeavesOutItsShare(t *testing.T) {
	const n, nu = 5000, 0.2
	x, _ := blobs(1, n, 40, 2, 0.4)
	m := must(FitOneClass(t.Context(), x, nu, nil))
	decisions := must(m.Predict(t.Context(), x))
	below := func(limit float64) int { return floats.Count(func(v float64) bool { return v < limit }, decisions) }
	if outside, touching := below(-1e-3), below(1e-3); outside > nu*n || touching < m.Summary().SupportVectors || m.Summary().SupportVectors < nu*n {
		t.Errorf("%d rows are outside and %d not inside, with the summary %+v", outside, touching, m.Summary())
	}
}

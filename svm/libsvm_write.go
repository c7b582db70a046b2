package svm

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// WriteLIBSVM writes m as a LIBSVM model file, in which the first column has the
// index firstIndex, usually 1. LIBSVM knows only the Gaussian, linear,
// polynomial and sigmoid kernels.
func (m *Model) WriteLIBSVM(w io.Writer, firstIndex int) error {
	if err := m.gives(wantDecisions); err != nil {
		return err
	}
	if firstIndex != 0 && firstIndex != 1 {
		return check.Optionf("the first index is %d; LIBSVM files count columns from 0 or 1", firstIndex)
	}
	kernel, err := libsvmKernelLines(m.support.Kernel)
	if err != nil {
		return err
	}
	for _, label := range m.classes {
		if label < math.MinInt32 || label > math.MaxInt32 {
			return check.Inputf("the label %d does not fit LIBSVM's 32 bits; renumber the classes", label)
		}
	}
	file, rows := &m.decider, dense.Span(0, m.coef.Cols)
	if m.precedence != nil { // LIBSVM gives a tie to the class listed first
		file, rows = m.reordered(m.precedence)
	}
	vectors := m.support.Sparse
	if vectors == nil {
		vectors = sparse.New(m.Columns())
		for _, row := range m.support.Samples {
			vectors.AppendDense(row)
		}
	}

	out := bufio.NewWriter(w)
	file.writeLIBSVMHeader(out, kernel)
	var line []byte
	for i, row := range rows {
		line = line[:0]
		for r := range file.coef.Rows {
			line = append(strconv.AppendFloat(line, dense.Row(file.coef, r)[i], 'g', -1, 64), ' ')
		}
		vectors.DoRowNonZero(row, func(_, j int, v float64) {
			line = append(strconv.AppendInt(line, int64(firstIndex+j), 10), ':')
			line = append(strconv.AppendFloat(line, v, 'g', -1, 64), ' ')
		})
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// libsvmKernelLines returns the kernel's type, and a line for each of its settings.
func libsvmKernelLines(k kernelmat.Vector) (string, error) {
	t := traits.Of(k)
	switch t.Name {
	case "gaussian":
		return fmt.Sprintf("rbf\ngamma %v", 1/(2*t.Sigma()*t.Sigma())), nil
	case "linear", "polynomial", "sigmoid": // whose settings have LIBSVM's names
		return strings.NewReplacer("(", "\n", ", ", "\n", "=", " ", ")", "").Replace(fmt.Sprint(k)), nil
	}
	return "", check.Optionf("LIBSVM has no kernel like %s; "+
		"refit with a Gaussian, linear, polynomial or sigmoid kernel", traits.Label(k))
}

func (m *decider) writeLIBSVMHeader(out *bufio.Writer, kernel string) {
	list := func(key string, n int, value func(i int) any) {
		fmt.Fprint(out, key)
		for i := range n {
			fmt.Fprint(out, " ", value(i))
		}
		fmt.Fprintln(out)
	}
	kind := "c_svc"
	if m.summary.Nu > 0 {
		kind = "one_class"
	} else if m.classes == nil {
		kind = "epsilon_svr"
	}
	fmt.Fprintf(out, "svm_type %s\nkernel_type %s\nnr_class %d\ntotal_sv %d\n", kind, kernel, m.rivals()+1, m.coef.Cols)
	list("rho", len(m.intercepts), func(i int) any { return -m.intercepts[i] })
	if m.classes != nil {
		list("label", len(m.classes), func(c int) any { return m.classes[c] })
		if m.sigmoids != nil {
			list("probA", len(m.sigmoids), func(i int) any { return m.sigmoids[i].a })
			list("probB", len(m.sigmoids), func(i int) any { return m.sigmoids[i].b })
		}
		list("nr_sv", len(m.classes), func(c int) any { return m.starts[c+1] - m.starts[c] })
	}
	fmt.Fprintln(out, "SV")
}

// reordered returns the same classifier with class order[i] in place i, and the
// old index of each of its support vectors.
func (m *decider) reordered(order []int) (*decider, []int) {
	k := len(order)
	to := &decider{starts: []int{0}, coef: dense.New(m.coef.Rows, m.coef.Cols), summary: m.summary}
	var rows []int
	for a, own := range order {
		for b, rival := range order {
			if a == b {
				continue
			}
			sign := 1.0 // −1 if the pair's positive class changes
			if (a < b) != (own < rival) {
				sign = -1
			}
			for i, v := range dense.Row(m.coef, rivalRow(own, rival))[m.starts[own]:m.starts[own+1]] {
				dense.Row(to.coef, rivalRow(a, b))[len(rows)+i] = sign * v
			}
			if a < b {
				first, second := min(own, rival), max(own, rival)
				pair := first*(2*k-first-1)/2 + second - first - 1
				to.intercepts = append(to.intercepts, sign*m.intercepts[pair])
				if m.sigmoids != nil {
					to.sigmoids = append(to.sigmoids, sigmoid{m.sigmoids[pair].a, sign * m.sigmoids[pair].b})
				}
			}
		}
		rows = append(rows, dense.Span(m.starts[own], m.starts[own+1])...)
		to.classes, to.starts = append(to.classes, m.classes[own]), append(to.starts, len(rows))
	}
	return to, rows
}

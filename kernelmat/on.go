package kernelmat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// On applies Kernel to some of the columns, so that the terms of a sum or the
// factors of a product can each have their own.
type On struct {
	Kernel Vector
	// Columns count from 0. In an expression they count from 1.
	Columns []int
	// Names stand for Columns in a kernel that has not yet met a table.
	Names []string
}

// Eval implements [Kernel].
func (k On) Eval(a, b []float64) float64 {
	n := len(k.Columns)
	buf := dense.Borrow(2, n)
	defer buf.Release()
	k.pick(buf.Data[:n], a)
	k.pick(buf.Data[n:], b)
	return k.Kernel.Eval(buf.Data[:n], buf.Data[n:])
}

func (k On) pick(dst, row []float64) {
	for i, c := range k.Columns {
		dst[i] = row[c]
	}
}

func (k On) picked(x blas64.General) blas64.General {
	return embed(dense.New(x.Rows, len(k.Columns)), x, k.pick)
}

func (k On) String() string {
	var columns []string
	for _, c := range k.Columns {
		columns = append(columns, strconv.Itoa(c+1))
	}
	for _, name := range k.Names {
		columns = append(columns, strconv.Quote(name))
	}
	return fmt.Sprintf("on(%v, columns=[%s])", k.Kernel, strings.Join(columns, ", "))
}

func (k On) describe() traits.Traits {
	t := traits.Traits{Self: &k, Name: "on", Parts: []any{&k.Kernel}, Width: len(k.Columns)}
	t.Derive = func(d traits.Derivation) traits.Pullback {
		if d.Samples = dense.Split(k.picked(d.Rows())); d.ScaledBy != nil {
			d.ScaledBy = dense.Pick(d.ScaledBy, k.Columns)
		}
		return d.Of(k.Kernel)
	}
	t.Frequencies = k.frequencies
	return t
}

func (k On) validate(columns int) error {
	switch {
	case len(k.Names) > 0:
		return check.Optionf("the kernel names the column %s, and here columns have no names; number them from 1",
			check.Column(k.Names[0]))
	case len(k.Columns) == 0 || slices.Min(k.Columns) < 0:
		return check.Optionf("a kernel on chosen columns has none, or one before the first; list at least one")
	case columns != anyWidth && slices.Max(k.Columns) >= columns:
		return check.Optionf("the kernel reads column %d but the data have %d; choose among those",
			slices.Max(k.Columns)+1, columns)
	}
	return nil
}

func (k On) bind(y blas64.General, be backend.Backend) rowBlock {
	return embedded(k.Kernel, y, be, len(k.Columns), k.pick)
}

func (k On) choose(x blas64.General, from uint64, be backend.Backend) Vector {
	if k.validate(x.Cols) == nil { // otherwise the caller reports it
		k.Kernel = choose(k.Kernel, k.picked(x), from, be)
	}
	return k
}

// frequencies are zero in the columns that the kernel does not read.
func (k On) frequencies(s traits.Spectrum) (blas64.General, error) {
	all := dense.New(s.Features, s.Columns)
	if err := k.validate(s.Columns); err != nil {
		return all, err
	}
	s.Columns = len(k.Columns)
	w, err := s.Of(k.Kernel)
	for i := range w.Rows {
		for j, c := range k.Columns {
			dense.Row(all, i)[c] += dense.Row(w, i)[j]
		}
	}
	return all, err
}

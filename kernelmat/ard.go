package kernelmat

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// ARD gives Kernel one length scale per column ("automatic relevance
// determination"): it divides column i of both rows by Scales[i].
type ARD struct {
	Kernel Vector
	Scales []float64
}

// Eval implements [Kernel].
func (k ARD) Eval(a, b []float64) float64 {
	buf := dense.Borrow(2, len(a))
	defer buf.Release()
	rows := buf.Data
	k.divide(rows[:len(a)], a)
	k.divide(rows[len(a):], b)
	return k.Kernel.Eval(rows[:len(a)], rows[len(a):])
}

func (k ARD) divide(dst, row []float64) {
	for i, v := range row {
		dst[i] = v / k.Scales[i]
	}
}

func (k ARD) String() string {
	if len(k.Scales) == 0 {
		return fmt.Sprintf("ard(%v)", k.Kernel)
	}
	return fmt.Sprintf("ard(%v, scales=%s)", k.Kernel, strings.ReplaceAll(fmt.Sprint(k.Scales), " ", ", "))
}

func (k ARD) describe() traits.Traits {
	k.Scales = slices.Clone(k.Scales)
	t := traits.Traits{
		Self: &k, Name: "ard", Parts: []any{&k.Kernel}, Derive: k.derive, Frequencies: k.frequencies,
		Unset: len(k.Scales) == 0, Unbounded: true,
	}
	for c := range k.Scales {
		t.Settings = append(t.Settings, setting("a scale", &k.Scales[c], traits.ColumnScale))
	}
	return t
}

func (k ARD) validate(columns int) error {
	switch {
	case len(k.Scales) == 0:
		return check.Optionf("the ard kernel has no scales; give one for each column")
	case columns != anyWidth && columns != len(k.Scales):
		return check.Optionf("the kernel has %d length scales but the data have %d columns; give one for each column",
			len(k.Scales), columns)
	}
	return nil
}

func (k ARD) bind(y blas64.General, be backend.Backend) rowBlock {
	return embedded(k.Kernel, y, be, y.Cols, k.divide)
}

func (k ARD) choose(x blas64.General, from uint64, be backend.Backend) Vector {
	if len(k.Scales) == 0 {
		for _, column := range dense.Split(dense.Transpose(x)) {
			scale := 1.0
			if slices.Min(column) < slices.Max(column) {
				scale = traits.Clamp(stat.PopStdDev(column, nil))
			}
			k.Scales = append(k.Scales, scale)
		}
	}
	if validateOwn(k.describe(), x.Cols) == nil { // otherwise the caller reports it
		k.Kernel = choose(k.Kernel, embed(dense.New(x.Rows, x.Cols), x, k.divide), from, be)
	}
	return k
}

func (k ARD) derive(d traits.Derivation) traits.Pullback {
	rows := d.Rows()
	d.Samples = dense.Split(embed(rows, rows, k.divide))
	if d.End > d.At {
		scaledBy := make([][]int, rows.Cols)
		copy(scaledBy, d.ScaledBy)
		for c, outer := range scaledBy {
			scaledBy[c] = append(slices.Clip(outer), d.At+c)
		}
		d.ScaledBy = scaledBy
	}
	return d.Of(k.Kernel)
}

func (k ARD) frequencies(s traits.Spectrum) (blas64.General, error) {
	if err := k.validate(s.Columns); err != nil {
		return blas64.General{}, err
	}
	w, err := s.Of(k.Kernel)
	return embed(w, w, k.divide), err
}

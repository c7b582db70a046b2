package columns

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// A model is evaluated a term at a time, over as many rows as keep about stripValues numbers in the cache.
const stripRows, stripValues = 128, 1 << 15

// Scratch holds the buffers of one goroutine's calls to [Model.Eval].
type Scratch struct {
	values, sums []float64 // a run of the rows for each input, and for each learned value
	cells        []int32   // the same for each partition
	found        []int32
	keys, timed  []float64
}

func resized[T any](buf *[]T, n int) []T {
	if cap(*buf) < n {
		*buf = make([]T, n)
	}
	return (*buf)[:n]
}

// Eval stores the scores of each row of x. If dst is wider than those, they are followed by
// what each input adds to them by itself.
func (m *Model) Eval(dst, x blas64.General, s *Scratch) {
	size := max(1, min(stripRows, stripValues/(dst.Cols+len(m.inputs)+len(m.partitions))))
	for lo := 0; lo < x.Rows; lo += size {
		hi := min(x.Rows, lo+size)
		m.evalStrip(dense.Rows(dst, lo, hi), dense.Rows(x, lo, hi), s)
	}
}

func (m *Model) evalStrip(dst, x blas64.General, s *Scratch) {
	n, outputs := x.Rows, m.Outputs()
	m.read(x, s)
	sums := resized(&s.sums, dst.Cols*n)
	clear(sums)
	own := func(input int) []float64 {
		if dst.Cols == outputs {
			return sums
		}
		return sums[(1+input)*outputs*n:]
	}
	for k, slope := range m.slopes.Data {
		if slope != 0 {
			j := k / outputs
			in, sum := m.inputs[j], own(j)[k%outputs*n:][:n]
			for i, v := range s.values[j*n:][:n] {
				sum[i] += slope * in.amount(v)
			}
		}
	}
	m.timed.add(own, s.values[:len(m.inputs)*n], n, resized(&s.timed, outputs))
	cells := func(axis int) []int32 { return s.cells[axis*n:][:n] }
	for k := range m.tables {
		t, to := &m.tables[k], sums
		if len(t.axes) == 1 {
			to = own(m.partitions[t.axes[0]].input)
		}
		found := m.locate(t, resized(&s.found, n), cells, &s.keys)
		for c := range outputs {
			sum, effects := to[c*n:][:len(found)], t.effects.Data
			for i, at := range found {
				if at >= 0 {
					sum[i] += effects[int(at)*outputs+c]
				}
			}
		}
	}
	for c, intercept := range m.intercept {
		for i := range n {
			total := intercept + sums[c*n+i]
			for k := outputs + c; k < dst.Cols; k += outputs {
				dst.Data[i*dst.Stride+k] = sums[k*n+i]
				total += sums[k*n+i]
			}
			dst.Data[i*dst.Stride+c] = total
		}
	}
}

// read leaves in s the value of each input, and the cell in each partition, of the rows x.
func (m *Model) read(x blas64.General, s *Scratch) {
	n := x.Rows
	values, cells := resized(&s.values, len(m.inputs)*n), resized(&s.cells, len(m.partitions)*n)
	for j := range m.inputs {
		m.inputs[j].values(values[j*n:][:n], x)
	}
	for k := range m.partitions {
		p := &m.partitions[k]
		p.cells(cells[k*n:][:n], values[p.input*n:][:n])
	}
}

// values stores the [Input.Value] of each row.
func (in *Input) values(dst []float64, x blas64.General) {
	data, stride, width := x.Data[in.Column:], x.Stride, in.Width
	if width == 1 {
		for i := range dst {
			dst[i] = data[i*stride]
		}
		return
	}
	// The search has no branch, since the place of the 1 cannot be predicted.
	one := math.Float64bits(1)
	for i := range dst {
		level, indicators := -1, data[i*stride:][:width]
		for j := len(indicators) - 1; j >= 0; j-- {
			if math.Float64bits(indicators[j]) == one {
				level = j
			}
		}
		dst[i] = float64(level)
	}
}

// cells stores the [partition.cell] of each value.
func (p *partition) cells(dst []int32, values []float64) {
	marks := p.marks
	if last := len(marks) - 1; p.exact && last >= 0 && marks[last]-marks[0] == float64(last) { // most likely, codes with no gap
		for i, v := range values {
			at := int(v - marks[0])
			if at < 0 || at >= len(marks) || marks[at] != v {
				at = p.cell(v)
			}
			dst[i] = int32(at)
		}
		return
	}
	order.EachBelow(dst, marks, values)
	for i := 0; p.exact && i < len(values); i++ {
		if at := int(dst[i]); at == len(marks) || marks[at] != values[i] {
			dst[i] = -1
		}
	}
}

// locate returns t's row for each row whose cells are given, or −1 if it has none. It may hold them in found.
func (m *Model) locate(t *table, found []int32, cells func(axis int) []int32, buf *[]float64) []int32 {
	if t.keys != nil {
		keys := resized(buf, len(found))
		clear(keys)
		for _, axis := range t.axes {
			size := float64(m.partitions[axis].size())
			for i, cell := range cells(axis)[:len(keys)] {
				if keys[i] = keys[i]*size + float64(cell); cell < 0 {
					keys[i] = -mostKeys
				}
			}
		}
		t.keys.cells(found, keys)
		return found
	}
	if len(t.axes) == 0 {
		clear(found)
		return found
	}
	before := cells(t.axes[0])
	for _, axis := range t.axes[1:] {
		size := int32(m.partitions[axis].size())
		for i, cell := range cells(axis)[:len(found)] {
			found[i] = (before[i]*size + cell) | (before[i]|cell)>>31
		}
		before = found
	}
	return before
}

package dataset

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// tableEncoder encodes one table, a block of rows at a time and within that a column at a time.
type tableEncoder struct {
	*Encoder
	t       *Table
	columns []Column // stored, one for each input
	ordered []input  // as [Encoder.inputsFor] gives them
}

// block is some rows of the encoded table, from the one at lo on.
type block struct {
	blas64.General
	lo int
	doubts
}

// doubt is a cell of a block that was not simply known.
type doubt struct {
	row, input int32
	result     outcome
}

// doubts lists such cells, up to the first that is an error.
type doubts []doubt

func (d doubts) failed() bool { return len(d) > 0 && d[len(d)-1].result >= notNumber }

func (d *doubts) note(row, input int, result outcome) {
	if result != known && !d.failed() {
		*d = append(*d, doubt{int32(row), int32(input), result})
	}
}

// encode fills x. Threads only collect the doubtful cells, which are then reported in order.
func (e *tableEncoder) encode(x blas64.General, threads int, warnings *Warnings) error {
	size := max(64, 1<<16/e.width) // rows, which stay in the cache while each column is written
	count := (x.Rows + size - 1) / size
	threads = parallel.Workers(threads, count)
	blocks, memos := make([]block, min(count, 8*threads)), make([][]*memo, threads)
	for first := 0; first < count; first += len(blocks) {
		blocks = blocks[:min(len(blocks), count-first)]
		_ = parallel.For(context.Background(), threads, len(blocks), func(worker, i int) {
			if memos[worker] == nil {
				memos[worker] = make([]*memo, len(e.columns))
			}
			lo := (first + i) * size
			blocks[i] = block{dense.Rows(x, lo, min(x.Rows, lo+size)), lo, blocks[i].doubts[:0]}
			e.encodeBlock(&blocks[i], memos[worker])
		})
		for _, b := range blocks {
			if err := cmp.Or(e.report(b.doubts, b.lo, warnings), e.addLaterColumns(b.General, e.t, b.lo)); err != nil {
				return err
			}
		}
	}
	return nil
}

// report tells of the doubtful cells among the rows from lo on, or returns the error of a bad one.
func (e *tableEncoder) report(found doubts, lo int, warnings *Warnings) error {
	for _, d := range found {
		if d.result < notNumber && warnings == nil {
			continue
		}
		c, row := e.columns[d.input], lo+int(d.row)
		if err := warnings.report(e.t, c, row, int(d.input), e.ordered[d.input].Name, e.cellOf(e.t, c, row), d.result); err != nil {
			return err
		}
	}
	return nil
}

func (e *tableEncoder) encodeBlock(b *block, memos []*memo) {
	const enough = 32 // rows, for a memo to pay
	clear(b.Data)
	for k, c := range e.columns {
		n, isNumber := e.ordered[k].encoding.(*number)
		switch {
		case isNumber && n.scale != 0 && c.Numbers != nil && (c.Texts == nil || e.t.settled) && e.marks.texts == nil:
			e.putNumbers(b, k, n)
		case !isNumber && e.ordered[k].outputs != nil && e.t.n >= enough:
			if memos[k] == nil {
				memos[k] = newMemo(e.t.n)
			}
			e.putRecurring(b, k, memos[k])
		default:
			for i := range b.Rows {
				b.note(i, k, e.put(b, i, k))
			}
		}
	}
}

// put encodes one cell, whatever it holds.
func (e *tableEncoder) put(b *block, row, input int) outcome {
	in := &e.ordered[input]
	return in.put(b.Data[row*b.Stride+in.Offset:][:in.Width], e.cellOf(e.t, e.columns[input], b.lo+row))
}

// putNumbers scales the numbers of a column that are in the usual range, and leaves other cells to put.
func (e *tableEncoder) putNumbers(b *block, input int, n *number) {
	low, high := n.usual()
	low, high = max(low, -check.MaxMagnitude), min(high, check.MaxMagnitude)
	t, numbers, dst := e.t, e.columns[input].Numbers, b.Data[e.ordered[input].Offset:]
	for i := range b.Rows {
		x := numbers[t.at(b.lo+i)]
		if y := (x - n.shift) / n.scale; x >= low && x <= high && math.Abs(y) <= check.MaxMagnitude {
			dst[i*b.Stride] = y
		} else {
			b.note(i, input, e.put(b, i, input))
		}
	}
}

// putRecurring encodes each distinct cell of a column once, and copies the result to the others.
func (e *tableEncoder) putRecurring(b *block, input int, m *memo) {
	t, c, in := e.t, &e.columns[input], &e.ordered[input]
	for i := range b.Rows {
		key, dst := c.identity(t.at(b.lo+i)), b.Data[i*b.Stride+in.Offset:]
		found, slot := m.find(key)
		if found == nil {
			result := e.put(b, i, input)
			m.add(slot, key, dst[:in.Width], result)
			b.note(i, input, result)
			continue
		}
		for j, v := range m.values[found.from:found.to] {
			dst[int(found.first)+j] = v
		}
		b.note(i, input, found.result)
	}
}

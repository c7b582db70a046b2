package table

import (
	"bytes"
	"context"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// pieceBytes is about how much text a thread takes at a time.
const pieceBytes = 64 << 10

// blockReader reads runs of ordinary lines, each of them one row, on all threads. The threads
// decide nothing: they store the cells that [builder.recall] knows, and leave the others to be set
// one by one, in the order of the file. So guesses, notes and errors are those of reading line by line.
type blockReader struct {
	lines *lines
	// newCutter returns a cutter for one goroutine.
	newCutter func(b *builder) cutter
	// recall and set store a cell that it gives: on any thread if that takes no decision, and else in order.
	recall recallFunc
	set    func(b *builder, c *column, raw []byte, line int)

	span int // bytes to try next, which follow the length of the runs so that little work is lost
	// Where runs are too short to pay, as among cells of several lines, it rests for ever more rows.
	rest, resting int
	pieces        []*piece
	workers       []*worker
}

type recallFunc func(b *builder, c *column, row int, raw []byte) (bytes int)

// A cutter appends to cells a line's own, one for each column, or returns false if the line is
// not an ordinary row. They are valid until it is given no cells to append to.
type cutter func(cells [][]byte, line []byte) (_ [][]byte, ok bool)

// piece is the lines that one thread reads.
type piece struct {
	text       []byte
	first, end int // the rows that its lines may become

	placed   []placedRow
	putOff   []putOffCell
	spelling []byte // of those cells, end to end
}

// worker is what a thread keeps from piece to piece.
type worker struct {
	cut cutter
	strip
	left []uint64 // the undecided rows of each column
}

type placedRow struct{ bytes, stored, putOff int32 }

type putOffCell struct{ column, bytes int32 }

// read adds to b the ordinary lines that come next and are in memory, and reports whether there were any.
func (r *blockReader) read(b *builder) bool {
	if r.resting > 0 {
		r.resting--
		return false
	}
	pieces, first := r.deal(b), b.rows
	if len(pieces) == 0 {
		return false
	}
	threads := parallel.Workers(runtime.GOMAXPROCS(0), len(pieces))
	for len(r.workers) < threads {
		r.workers = append(r.workers, &worker{cut: r.newCutter(b)})
	}
	// A block is too short to be worth cancelling.
	_ = parallel.For(context.Background(), threads, len(pieces), func(w, i int) { r.workers[w].read(b, pieces[i], r.recall) })

	unread, end := len(r.lines.run), pieces[len(pieces)-1].end
	for k := 0; k < len(pieces) && r.accept(b, pieces[k]); {
		k++
	}
	if b.rows == end {
		r.span = min(2*r.span+1, runBytes(r.lines.limit))
	} else {
		r.span = unread - len(r.lines.run)
	}
	const shortRun, longestRest = 8, 256 // rows
	if b.rows-first >= shortRun {
		r.rest = 0
	} else if b.rows < end {
		r.rest, r.resting = min(2*r.rest+1, longestRest), r.rest
	}
	for j := range b.columns {
		c := &b.columns[j]
		if c.texts != nil {
			clear(c.texts[b.rows:end])
		}
		c.hasNumber = c.hasNumber || !c.unused && slices.ContainsFunc(c.numbers[first:b.rows], func(v float64) bool { return !math.IsNaN(v) })
	}
	return b.rows > first
}

// deal shares out the next lines, as many as b has room for.
func (r *blockReader) deal(b *builder) []*piece {
	text, row, n := r.lines.run, b.rows, 0
	for left := r.span + 1; len(r.lines.ahead) == 0 && left > 0 && row < b.capacity; n++ {
		size := max(0, min(left, pieceBytes, len(text))-1)
		more := bytes.IndexByte(text[size:], '\n')
		if more < 0 {
			break
		}
		if size += more + 1; n == len(r.pieces) {
			r.pieces = append(r.pieces, new(piece))
		}
		p := r.pieces[n]
		p.text, p.first, p.end = text[:size], row, min(b.capacity, row+bytes.Count(text[:size], []byte{'\n'}))
		text, row, left = text[size:], p.end, left-size
	}
	return r.pieces[:n]
}

// read places the lines of p up to the first that is not ordinary.
func (w *worker) read(b *builder, p *piece, recall recallFunc) {
	p.placed, p.putOff, p.spelling = p.placed[:0], p.putOff[:0], p.spelling[:0]
	text, valid, ordinary := p.text, b.opts.isText(p.text), true
	for w.width, w.first = len(b.columns), p.first; ordinary && w.first < p.end; w.first += w.rows {
		most := min(stripRows(w.width), p.end-w.first)
		w.cells = slices.Grow(w.cells[:0], most*w.width)
		for w.rows = 0; w.rows < most; w.rows++ {
			line, rest := cutLine(text)
			if ordinary = (valid || b.opts.isText(line)) && !bytes.HasPrefix(line, []byte(byteOrderMark)); ordinary {
				w.cells, ordinary = w.cut(w.cells, line)
			}
			if !ordinary {
				break
			}
			p.placed, text = append(p.placed, placedRow{bytes: int32(len(text) - len(rest))}), rest
		}
		if w.rows > 0 {
			w.place(b, p, recall)
		}
	}
}

// place stores the cells of the strip, whose rows are the last of p, and lists those that must be put off.
func (w *worker) place(b *builder, p *piece, recall recallFunc) {
	clear(w.stored[:])
	w.left = w.left[:0]
	var some uint64
	for j := range w.width {
		w.left = append(w.left, w.fill(b, j, recall))
		some |= w.left[j]
	}
	placed := p.placed[len(p.placed)-w.rows:]
	for i := range placed {
		placed[i].stored = w.stored[i]
	}
	for ; some != 0; some &= some - 1 {
		i := bits.TrailingZeros64(some)
		for j, left := range w.left {
			if raw := w.cells[i*w.width+j]; left>>i&1 != 0 {
				p.putOff, p.spelling = append(p.putOff, putOffCell{int32(j), int32(len(raw))}), append(p.spelling, raw...)
				placed[i].putOff++
			}
		}
	}
}

// accept finishes the rows of a piece, and reports whether those of the next one still hold.
// They do not once a cell has changed how its column is read.
func (r *blockReader) accept(b *builder, p *piece) bool {
	putOff, spelling, holds := p.putOff, p.spelling, true
	for _, row := range p.placed {
		line := r.lines.pass(int(row.bytes))
		b.text += float64(row.stored)
		for _, cell := range putOff[:row.putOff] {
			c := &b.columns[cell.column]
			before := c.style
			r.set(b, c, spelling[:cell.bytes], line)
			spelling, holds = spelling[cell.bytes:], holds && c.style == before
		}
		putOff = putOff[row.putOff:]
		if b.endRow(line); !holds || b.err != nil || !b.hasRoom() {
			return false
		}
	}
	return b.rows == p.end
}

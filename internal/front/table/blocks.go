package table

import (
	"bytes"
	"context"
	"math"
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
	// newPlacer returns a placer for one goroutine.
	newPlacer func(b *builder) placer
	// set stores a cell that was put off.
	set func(b *builder, c *column, raw []byte, line int)

	span   int // bytes to try next, which follow the length of the runs so that little work is lost
	pieces []*piece
}

// A placer gives each cell of a line to p, or returns false if the line is not an ordinary row.
type placer func(p *piece, line []byte) bool

// piece is the lines that one thread reads.
type piece struct {
	place      placer
	text       []byte
	first, end int // the rows that its lines may become

	row, stored int // the row in hand, and the bytes of the texts stored in it
	placed      []placedRow
	putOff      []putOffCell
	spelling    []byte // of those cells, end to end
}

type placedRow struct{ bytes, stored, putOff int32 }

type putOffCell struct{ column, bytes int32 }

// count takes in what [builder.recall] returned for a cell of the row in hand, and reports whether that was stored.
func (p *piece) count(bytes int) bool {
	p.stored += max(0, bytes)
	return bytes != undecided
}

func (p *piece) postpone(column int, raw []byte) {
	p.putOff, p.spelling = append(p.putOff, putOffCell{int32(column), int32(len(raw))}), append(p.spelling, raw...)
}

// read adds to b the ordinary lines that come next and are in memory, and reports whether there were any.
func (r *blockReader) read(b *builder) bool {
	pieces, first := r.cut(b), b.rows
	if len(pieces) == 0 {
		return false
	}
	// A block is too short to be worth cancelling.
	_ = parallel.For(context.Background(), runtime.GOMAXPROCS(0), len(pieces), func(_, i int) { pieces[i].read(b.opts) })

	unread, end := len(r.lines.run), pieces[len(pieces)-1].end
	for k := 0; k < len(pieces) && r.accept(b, pieces[k]); {
		k++
	}
	if b.rows == end {
		r.span = min(2*r.span+1, runBytes(r.lines.limit))
	} else {
		r.span = unread - len(r.lines.run)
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

// cut deals out the next lines, as many as b has room for.
func (r *blockReader) cut(b *builder) []*piece {
	text, row, n := r.lines.run, b.rows, 0
	for left := r.span + 1; len(r.lines.ahead) == 0 && left > 0 && row < b.capacity; n++ {
		size := max(0, min(left, pieceBytes, len(text))-1)
		more := bytes.IndexByte(text[size:], '\n')
		if more < 0 {
			break
		}
		if size += more + 1; n == len(r.pieces) {
			r.pieces = append(r.pieces, &piece{place: r.newPlacer(b)})
		}
		p := r.pieces[n]
		p.text, p.first, p.end = text[:size], row, min(b.capacity, row+bytes.Count(text[:size], []byte{'\n'}))
		text, row, left = text[size:], p.end, left-size
	}
	return r.pieces[:n]
}

// read places the lines up to the first that is not ordinary.
func (p *piece) read(opts *Options) {
	p.placed, p.putOff, p.spelling = p.placed[:0], p.putOff[:0], p.spelling[:0]
	text, valid := p.text, opts.isText(p.text)
	for p.row = p.first; p.row < p.end; p.row++ {
		line, rest := cutLine(text)
		before := len(p.putOff)
		if p.stored = 0; !valid && !opts.isText(line) || bytes.HasPrefix(line, []byte(byteOrderMark)) || !p.place(p, line) {
			return
		}
		p.placed, text = append(p.placed, placedRow{int32(len(text) - len(rest)), int32(p.stored), int32(len(p.putOff) - before)}), rest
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

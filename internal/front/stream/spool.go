package stream

import (
	"cmp"
	"os"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// A block has at most so many cells and rows, and about so many bytes in memory.
const blockCells, blockRows, blockBytes = 1 << 18, 8192, 4 << 20

// heading describes a block of rows from one file.
type heading struct {
	File    string
	Reading dataset.Reading
	Names   []string
	Rows    int
	// Ends says where the packed lines end, and then each packed column.
	Ends []int
}

// block is packed rows. Its fields are exported so that it can be sent to other processes.
type block struct {
	Heading heading
	Data    []byte
}

// pack takes rows that all come from one file, in which they follow so many others.
func pack(t *dataset.Table, before int) block {
	h := heading{File: t.Locate(0).File, Reading: t.Reading(), Names: t.Names(), Rows: t.Len()}
	steps, last := make([]float64, t.Len()), 0
	for i := range steps {
		line := cmp.Or(t.Locate(i).Line, before+i+1)
		steps[i], last = float64(line-last), line
	}
	data := packNumbers(make([]byte, 0, 4*h.Rows*len(h.Names)), steps)
	h.Ends = append(h.Ends, len(data))
	for _, c := range t.Columns() {
		data = packColumn(data, c)
		h.Ends = append(h.Ends, len(data))
	}
	return block{h, data}
}

// unpack returns the rows, with empty cells in any of the wanted columns that they lack.
func (b block) unpack(wanted []string) *dataset.Table {
	h := b.Heading
	var columns []dataset.Column
	for j, name := range h.Names {
		columns = append(columns, unpackColumn(b.Data[h.Ends[j]:h.Ends[j+1]], name, h.Rows))
	}
	if !slices.Equal(wanted, h.Names) {
		for _, name := range wanted {
			if !slices.Contains(h.Names, name) {
				columns = append(columns, dataset.Column{Name: name, Texts: make([]string, h.Rows)})
			}
		}
	}
	steps, _ := unpackNumbers(b.Data, h.Rows)
	lines, line := make([]int, h.Rows), 0
	for i, step := range steps {
		line += int(step)
		lines[i] = line
	}
	t, _ := dataset.New(columns...) // they were a table before
	return t.WithSource(h.File, lines).WithReading(h.Reading)
}

// spool keeps blocks of rows in a temporary file or, if it has none, as views of a table in memory.
type spool struct {
	views    []*dataset.Table
	file     *os.File
	headings []heading
	starts   []int64 // of each block, in the file
	size     int64
	rows     int

	pending     []*dataset.Table // too few rows for a block
	pendingRows int
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "knet-rows-")
	if err != nil {
		return nil, cacheError(err)
	}
	// Where an open file can lose its name, not even a killed process leaves it behind.
	_ = os.Remove(file.Name())
	return &spool{file: file}, nil
}

func (s *spool) close() {
	s.file.Close()
	_ = os.Remove(s.file.Name())
}

func cacheError(err error) error {
	if err == nil {
		return nil
	}
	return check.Inputf("cannot keep the rows in a temporary file: %w; free some disk, or set TMPDIR to a folder with room", err)
}

// add appends the rows of t, which take the given bytes. The last of them may wait for [spool.flush].
func (s *spool) add(t *dataset.Table, bytes float64) error {
	size := max(1, min(blockRows, blockCells/len(t.Names()), int(blockBytes/bytes*float64(t.Len()))))
	for lo, hi := 0, 0; lo < t.Len(); lo = hi {
		file := t.Locate(lo).File
		if s.pendingRows >= size || s.pending != nil && s.pending[0].Locate(0).File != file {
			if err := s.flush(); err != nil {
				return err
			}
		}
		for hi < min(t.Len(), lo+size-s.pendingRows) && t.Locate(hi).File == file {
			hi++
		}
		run := t
		if hi-lo < t.Len() {
			run = t.Rows(dense.Span(lo, hi))
		}
		s.pending, s.pendingRows = append(s.pending, run), s.pendingRows+hi-lo
	}
	if 2*s.pendingRows > size || t.Len() > size { // a view would keep the whole of t in memory
		return s.flush()
	}
	return nil
}

func (s *spool) flush() error {
	if s.pending == nil {
		return nil
	}
	t, err := dataset.Join(s.pending...)
	if err != nil {
		return err
	}
	before := s.rows
	if s.rows, s.pending, s.pendingRows = s.rows+t.Len(), nil, 0; s.file == nil {
		s.views, s.headings = append(s.views, t), append(s.headings, heading{Rows: t.Len()})
		return nil
	}
	b := pack(t, before)
	if last := len(s.headings) - 1; last >= 0 && slices.Equal(b.Heading.Names, s.headings[last].Names) {
		b.Heading.Names = s.headings[last].Names
	}
	s.headings, s.starts = append(s.headings, b.Heading), append(s.starts, s.size)
	s.size += int64(len(b.Data))
	_, err = s.file.Write(b.Data)
	return cacheError(err)
}

func (s *spool) read(k, from, to int) ([]byte, error) {
	data := make([]byte, to-from)
	_, err := s.file.ReadAt(data, s.starts[k]+int64(from))
	return data, cacheError(err)
}

// table returns block k, as [block.unpack] does.
func (s *spool) table(k int, wanted []string) (*dataset.Table, error) {
	if s.file == nil {
		return s.views[k], nil
	}
	h := s.headings[k]
	data, err := s.read(k, 0, h.Ends[len(h.Names)])
	if err != nil {
		return nil, err
	}
	return block{h, data}.unpack(wanted), nil
}

// column returns one column of block k, which has no cells if the block lacks it.
func (s *spool) column(k int, name string) (dataset.Column, error) {
	if s.file == nil {
		return s.views[k].Column(name)
	}
	h := s.headings[k]
	j := slices.Index(h.Names, name)
	if j < 0 {
		return dataset.Column{}, nil
	}
	data, err := s.read(k, h.Ends[j], h.Ends[j+1])
	if err != nil {
		return dataset.Column{}, err
	}
	return unpackColumn(data, name, h.Rows), nil
}

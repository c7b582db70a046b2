package table

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// npy reads a NumPy array whose first axis is the rows, a block of them at a time.
type npy struct {
	data       io.Reader
	columnwise *io.SectionReader // set instead of data for Fortran order
	rows, done int
	order      binary.ByteOrder
	kind       byte
	size       int // bytes in an element

	block             []byte
	blockRows, cursor int
}

// The header is a Python dictionary, with its keys in any order.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(((?:\s*\d{1,18}L?\s*,)*(?:\s*\d{1,18}L?)?)\s*\)`)
	npyType    = regexp.MustCompile(`^([<>|=]?)(f[248]|[iu][1248]|b1|[US][1-9]\d{0,3})$`)
)

const npyMagic = "\x93NUMPY"

type npyHeader struct {
	descr   string // empty for named fields
	fortran bool
	shape   []int
}

func readNPYHeader(in io.Reader) (h npyHeader, err error) {
	var start [len(npyMagic) + 2]byte
	var length [4]byte
	if _, err := io.ReadFull(in, start[:]); err != nil {
		return h, err
	}
	version := start[len(npyMagic)]
	if string(start[:len(npyMagic)]) != npyMagic || version < 1 || version > 3 {
		return h, errors.New("it does not start as versions 1 to 3 do")
	}
	if _, err := io.ReadFull(in, length[:min(4, 2*version)]); err != nil {
		return h, err
	}
	text, err := io.ReadAll(io.LimitReader(in, min(1<<20, int64(binary.LittleEndian.Uint32(length[:])))))
	descr, fortran, shape := npyDescr.FindSubmatch(text), npyFortran.FindSubmatch(text), npyShape.FindSubmatch(text)
	if err != nil || descr == nil || fortran == nil || shape == nil {
		return h, cmp.Or(err, errors.New("its header is cut short or malformed"))
	}
	for size := range strings.FieldsFuncSeq(string(shape[1]), func(r rune) bool { return !unicode.IsDigit(r) }) {
		n, _ := strconv.Atoi(size) // one out of range is the largest int
		h.shape = append(h.shape, n)
	}
	h.descr, h.fortran = string(descr[1]), string(fortran[1]) == "True"
	return h, nil
}

func openNPY(in *input, b *builder) (format, error) {
	array, err := readNPYHeader(in)
	if err != nil {
		return nil, damaged(b.name, "npy", err)
	}
	dtype := npyType.FindStringSubmatch(array.descr)
	if dtype == nil || len(array.shape) == 0 || array.fortran && len(array.shape) > 2 {
		return nil, check.Inputf("%s holds an array of type %s and shape %v; "+
			"save a 2-D array of numbers or strings, such as x.astype(float)",
			b.name, cell.Quote(cmp.Or(array.descr, "records")), array.shape)
	}
	f := &npy{data: in, rows: array.shape[0], order: binary.LittleEndian, kind: dtype[2][0]}
	if dtype[1] == ">" {
		f.order = binary.BigEndian
	}
	if f.size, _ = strconv.Atoi(dtype[2][1:]); f.kind == 'U' {
		f.size *= 4
	}
	width := 1
	for _, n := range array.shape[1:] {
		if n > maxColumns || width*n > maxColumns {
			return nil, tooWide(b.name)
		}
		width *= max(n, 0)
	}
	if width == 0 {
		return nil, noRows(b.name)
	}
	rowBytes := float64(width) * float64(f.size)
	if in.file != nil && float64(f.rows)*rowBytes > float64(in.size) || rowBytes > maxLineBytes {
		return nil, damaged(b.name, "npy", "it is too short for its shape")
	}
	if array.fortran {
		if f.columnwise, err = f.elements(in, b); err != nil {
			return nil, err
		}
	}
	if err := b.reserve(rowBytes, "a row"); err != nil {
		return nil, err
	}
	b.expected, b.exact = float64(f.rows), true
	names, err := b.positionalNames(width)
	if err != nil {
		return nil, err
	}
	return f, b.setColumns(names)
}

// elements returns the bytes that follow the header.
func (f *npy) elements(in *input, b *builder) (*io.SectionReader, error) {
	if in.file == nil {
		return in.randomAccess(b)
	}
	read, err := in.file.Seek(0, io.SeekCurrent)
	start := read - int64(in.Buffered())
	return io.NewSectionReader(in.file, start, in.size-start), err
}

func (f *npy) readBlock(width int) (err error) {
	f.blockRows, f.cursor = min(f.rows-f.done, max(1, (1<<20)/(width*f.size))), 0
	if f.block == nil {
		f.block = make([]byte, f.blockRows*width*f.size)
	}
	if f.columnwise == nil {
		_, err = io.ReadFull(f.data, f.block[:f.blockRows*width*f.size])
		return err
	}
	for j, run := 0, f.blockRows*f.size; j < width && err == nil; j++ {
		_, err = f.columnwise.ReadAt(f.block[j*run:(j+1)*run], (int64(j)*int64(f.rows)+int64(f.done))*int64(f.size))
	}
	return err
}

func (f *npy) readRow(b *builder) error {
	if f.done == f.rows {
		return io.EOF
	}
	width := len(b.columns)
	if f.cursor == f.blockRows {
		if err := f.readBlock(width); err != nil {
			return damaged(b.name, "npy", err)
		}
	}
	at, step := f.cursor*width*f.size, f.size
	if f.columnwise != nil {
		at, step = f.cursor*f.size, f.blockRows*f.size
	}
	for j := range b.columns {
		f.set(b, &b.columns[j], f.block[at+j*step:][:f.size])
	}
	f.cursor++
	f.done++
	b.endRow(0)
	return nil
}

func (f *npy) set(b *builder, c *column, element []byte) {
	bits := uint64(element[0])
	switch f.size {
	case 2:
		bits = uint64(f.order.Uint16(element))
	case 4:
		bits = uint64(f.order.Uint32(element))
	case 8:
		bits = f.order.Uint64(element)
	}
	switch unused := 64 - 8*f.size; {
	case f.kind == 'S':
		b.setCode(c, element)
	case f.kind == 'U':
		var text []byte
		for letter := range slices.Chunk(element, 4) {
			text = utf8.AppendRune(text, rune(f.order.Uint32(letter)))
		}
		b.setCode(c, text)
	case f.kind == 'i':
		setInteger(b, c, int64(bits<<unused)>>unused)
	case f.kind != 'f':
		setInteger(b, c, bits)
	case f.size == 2:
		b.setNumber(c, cell.Float16(uint16(bits)))
	case f.size == 4:
		b.setSingle(c, math.Float32frombits(uint32(bits)))
	default:
		b.setNumber(c, math.Float64frombits(bits))
	}
}

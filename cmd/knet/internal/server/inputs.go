package server

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// inputTensor is a tensor as it was sent: with JSON data, or else with binary.
type inputTensor struct {
	tensorHead
	data   rawjson.Value
	binary []byte
}

// readTensors returns the rows of a tensor for each column, or of one matrix.
func (s *Server) readTensors(m *model, inputs rawjson.Value, trailer []byte) (all records, err error) {
	tensors, err := m.usedTensors(inputs, trailer)
	if err != nil {
		return records{}, err
	}
	rows, names, cells := int64(0), make([][]string, len(tensors)), make([][]any, len(tensors))
	for k, t := range tensors {
		if names[k], err = m.columnsOf(t); err != nil {
			return records{}, err
		}
		if k == 0 {
			rows = t.Shape[0]
		} else if t.Shape[0] != rows {
			return records{}, check.Inputf("input %s has the shape %v, but %s has %v; give each the same number of rows",
				t.place(), t.Shape, cell.Quote(tensors[0].Name), tensors[0].Shape)
		}
		if err := s.checkBatch(rows); err != nil {
			return records{}, err
		}
		all.cells += rows * int64(len(names[k]))
		all.text += int64(len(t.data)+len(t.binary)) / textCopies // they are all decoded, but once
	}
	all.count = int(rows)
	all.decode = func() (err error) {
		for k := 0; k < len(tensors) && err == nil; k++ {
			cells[k], err = tensors[k].cells(all.count * len(names[k]))
		}
		return err
	}
	all.read = func(row int, record map[string]any) error {
		for k, columns := range names {
			for j, name := range columns {
				record[name] = cells[k][row*len(columns)+j]
			}
		}
		return nil
	}
	return all, nil
}

// usedTensors returns the inputs that are named after the model's columns, or a lone one of any name.
func (m *model) usedTensors(inputs rawjson.Value, trailer []byte) (used []*inputTensor, err error) {
	var t *inputTensor
	count, seen := 0, map[string]bool{}
	for object := range inputs.Elements() {
		count++
		if t, err = cutTensor("input "+strconv.Itoa(count), object, &trailer); err != nil {
			return nil, err
		}
		if column, ok := m.column(t.Name); ok && seen[column] {
			return nil, check.Inputf("the request gives column %s twice; keep one", check.Column(column))
		} else if ok {
			seen[column], used = true, append(used, t)
		}
	}
	switch {
	case len(trailer) > 0:
		return nil, check.Inputf("the body ends with %s that no binary_data_size counts", cell.Count(len(trailer), "byte"))
	case count == 1:
		return []*inputTensor{t}, nil
	case used == nil:
		return nil, check.Inputf(`"inputs" must list a tensor for each of %s, or one matrix`, cell.List(m.summary.Columns))
	}
	return used, nil
}

// cutTensor reads an input, and takes its binary data off the front of trailer.
func cutTensor(what string, object rawjson.Value, trailer *[]byte) (*inputTensor, error) {
	t := new(inputTensor)
	var size *int
	switch err := (fields{
		"name": &t.Name, "datatype": &t.Datatype, "shape": &t.Shape, "data": &t.data,
		"parameters": fields{"binary_data_size": &size},
	}).read(what, object); {
	case err != nil:
		return nil, err
	case size == nil && t.data.IsList():
	case size == nil || t.data != nil:
		return nil, check.Inputf(`input %s needs either a list as "data", or the parameter binary_data_size`, t.place())
	case *size < 0 || *size > len(*trailer):
		return nil, check.Inputf("input %s has a binary_data_size of %d, but the body has %s left; check that and the header %s",
			t.place(), *size, cell.Count(len(*trailer), "byte"), jsonLengthHeader)
	default:
		t.binary, *trailer = (*trailer)[:*size], (*trailer)[*size:]
	}
	return t, nil
}

func (t *inputTensor) place() fault.Message { return check.Column(t.Name) }

// columnsOf checks the shape of t, and names its columns.
func (m *model) columnsOf(t *inputTensor) ([]string, error) {
	if len(t.Shape) < 1 || len(t.Shape) > 2 || slices.Min(t.Shape) < 0 {
		return nil, check.Inputf("input %s needs a shape of one or two sizes, none negative: [rows] or [rows, columns]", t.place())
	}
	width := int64(1)
	if len(t.Shape) == 2 {
		width = t.Shape[1]
	}
	if column, ok := m.column(t.Name); ok && width == 1 {
		return []string{column}, nil
	} else if ok {
		return nil, check.Inputf("input %s has the shape %v; give a column as [rows] or [rows, 1], "+
			"and a matrix under a name that no column has", t.place(), t.Shape)
	}
	names, ok := m.positions(width)
	if !ok {
		return nil, check.Inputf("input %s has the shape %v; give a matrix as [rows, %d], or a tensor for each of %s",
			cell.Quote(t.Name), t.Shape, len(m.summary.Columns), cell.List(m.summary.Columns))
	}
	return names, nil
}

var le = binary.LittleEndian

// datatypes gives the size and the reading of a binary element. That of BYTES is
// the length of a text that follows it.
var datatypes = map[string]struct {
	size int
	read func([]byte) any
}{
	"BOOL":   {1, func(b []byte) any { return b[0] != 0 }},
	"UINT8":  {1, func(b []byte) any { return b[0] }},
	"UINT16": {2, func(b []byte) any { return le.Uint16(b) }},
	"UINT32": {4, func(b []byte) any { return le.Uint32(b) }},
	"UINT64": {8, func(b []byte) any { return le.Uint64(b) }},
	"INT8":   {1, func(b []byte) any { return int8(b[0]) }},
	"INT16":  {2, func(b []byte) any { return int16(le.Uint16(b)) }},
	"INT32":  {4, func(b []byte) any { return int32(le.Uint32(b)) }},
	"INT64":  {8, func(b []byte) any { return int64(le.Uint64(b)) }},
	"FP16":   {2, func(b []byte) any { return cell.Float16(le.Uint16(b)) }},
	"BF16":   {2, func(b []byte) any { return float64(math.Float32frombits(uint32(le.Uint16(b)) << 16)) }},
	"FP32":   {4, func(b []byte) any { return math.Float32frombits(le.Uint32(b)) }},
	"FP64":   {8, func(b []byte) any { return math.Float64frombits(le.Uint64(b)) }},
	"BYTES":  {4, func(b []byte) any { return string(b[4:]) }},
}

// cells returns the n elements of t, row by row.
func (t *inputTensor) cells(n int) (cells []any, err error) {
	if _, ok := datatypes[t.Datatype]; !ok {
		return nil, check.Inputf("input %s has the datatype %s; give one of %s",
			t.place(), cell.Quote(t.Datatype), strings.Join(slices.Sorted(maps.Keys(datatypes)), ", "))
	}
	var fits bool
	if t.data != nil {
		cells, fits = t.jsonCells(n)
	} else {
		cells, fits = t.binaryCells(n)
	}
	if !fits {
		return nil, check.Inputf("the data of input %s do not fit its shape %v; give %s of %s",
			t.place(), t.Shape, cell.Count(n, "element"), t.Datatype)
	}
	for i, c := range cells {
		if text, ok := c.(string); ok && !utf8.ValidString(text) {
			err := check.Inputf("input %s is not UTF-8; send text in that encoding", t.place())
			return nil, recordError{err, i/(n/int(t.Shape[0])) + 1}
		}
	}
	return cells, nil
}

// jsonCells reads data that are flat, or a list for each row.
func (t *inputTensor) jsonCells(n int) (cells []any, fits bool) {
	cells = make([]any, 0, min(n, len(t.data)/2))
	add := func(element rawjson.Value) bool {
		c := cellOf(element)
		if number, ok := c.(json.Number); ok && t.Datatype == "FP32" { // to be read as it is in binary
			x, _ := strconv.ParseFloat(string(number), 32) // an overflow is infinite, which the model refuses
			c = float32(x)
		}
		cells = append(cells, c)
		return len(cells) <= n
	}
	for row := range t.data.Elements() {
		if !row.IsList() || len(t.Shape) == 1 {
			if !add(row) {
				return nil, false
			}
			continue
		}
		before := len(cells)
		for element := range row.Elements() {
			if !add(element) {
				return nil, false
			}
		}
		if int64(len(cells)-before) != t.Shape[1] {
			return nil, false
		}
	}
	return cells, len(cells) == n
}

func (t *inputTensor) binaryCells(n int) (cells []any, fits bool) {
	datatype, rest := datatypes[t.Datatype], t.binary
	for len(cells) < n && len(rest) >= datatype.size {
		size := int64(datatype.size)
		if t.Datatype == "BYTES" {
			if size += int64(le.Uint32(rest)); size > int64(len(rest)) {
				return nil, false
			}
		}
		cells, rest = append(cells, datatype.read(rest[:size])), rest[size:]
	}
	return cells, len(cells) == n && len(rest) == 0
}

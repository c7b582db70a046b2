// Package svmscale converts between an encoder and the file of LIBSVM's svm-scale.
package svmscale

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// maxColumns bounds the columns that an index in a file can call into being.
const maxColumns = 1 << 20

// Encoder returns the encoder that takes each index's range to −1 and 1, or
// that changes nothing if ranges is nil. Standardising two rows does just that,
// and takes an empty range to 0, as svm-scale does.
func Encoder(first, width int, ranges map[int][2]float64, label string) (*dataset.Encoder, error) {
	if width > maxColumns {
		return nil, check.Inputf("the LIBSVM model has %d columns, over the limit of %d; renumber its indices, or set %s",
			width, maxColumns, check.Option("Sparse"))
	}
	opts := &dataset.EncoderOptions{Label: label}
	var columns []dataset.Column
	for index := first; index < first+width; index++ {
		ends := [2]float64{-1, 1}
		if ranges != nil {
			ends = ranges[index]
		}
		name := "x" + strconv.Itoa(index)
		columns, opts.Numeric = append(columns, dataset.Column{Name: name, Numbers: ends[:]}), append(opts.Numeric, name)
	}
	t, err := dataset.New(append(columns, dataset.Column{Name: label, Numbers: []float64{0, 1}})...)
	if err != nil {
		return nil, err
	}
	return dataset.NewEncoder(t, opts)
}

// SparseEncoder returns the encoder that passes on sparse rows as they are.
func SparseEncoder(first, width int, label string) (*dataset.Encoder, error) {
	x := sparse.New(width)
	x.Append(sparse.Row{})
	x.Append(sparse.Row{Index: []int32{0}, Value: []float64{1}})
	t, err := dataset.FromSparse(x, first, dataset.Column{Name: label, Numbers: []float64{0, 1}})
	if err != nil {
		return nil, err
	}
	return dataset.NewEncoder(t, &dataset.EncoderOptions{Label: label})
}

// Read reads svm-scale's file: "x", the two ends of the output, then an
// index and two ends for each column. It returns the values that become −1 and 1.
func Read(r io.Reader) (map[int][2]float64, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("reading the scaling: %w", err)
	}
	fields := strings.Fields(string(text))
	if len(fields) > 0 && fields[0] == "y" {
		return nil, check.ModelFilef("the scaling also scales the target, which is not supported; " +
			"remove its first three lines, and scale the predictions back yourself")
	}
	malformed := check.ModelFilef("the scaling is not a file that svm-scale -s wrote; pass that file, or none")
	if len(fields) < 3 || fields[0] != "x" || len(fields)%3 != 0 {
		return nil, malformed
	}
	numbers := make([]float64, len(fields)-1)
	for i, field := range fields[1:] {
		if numbers[i], err = strconv.ParseFloat(field, 64); err != nil {
			return nil, malformed
		}
	}
	lower, upper := numbers[0], numbers[1]
	if check.Vector("", numbers) != nil || lower >= upper {
		return nil, malformed
	}
	ranges := map[int][2]float64{}
	for line := range slices.Chunk(numbers[2:], 3) {
		index, least, most := line[0], line[1], line[2]
		if index < 0 || index > maxColumns || index != math.Trunc(index) || least > most {
			return nil, malformed
		}
		slope := (most - least) / (upper - lower)
		ranges[int(index)] = [2]float64{least + (-1-lower)*slope, least + (1-lower)*slope}
	}
	return ranges, nil
}

// Format returns the file that scales rows as e does, or nil if e changes nothing.
func Format(e *dataset.Encoder, first int) []byte {
	shift, scale := e.Scaling()
	file, needed := []byte("x\n-1 1\n"), false
	for j := range shift {
		needed = needed || shift[j] != 0 || scale[j] != 0 && scale[j] != 1
		file = fmt.Appendln(file, first+j, shift[j]-scale[j], shift[j]+scale[j])
	}
	if !needed {
		return nil
	}
	return file
}

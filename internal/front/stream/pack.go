package stream

import (
	"encoding/binary"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
)

// A column is packed without loss as its numbers and then its texts. The first byte of
// the numbers is their count of decimal places, or one of these.
const (
	mostPlaces = 9
	noNumbers  = mostPlaces + iota
	rawNumbers
)

func packColumn(dst []byte, c dataset.Column) []byte {
	dst = packNumbers(dst, c.Numbers)
	codes := map[string]uint64{}
	for _, text := range c.Texts { // a text is spelled out where it first occurs
		code, seen := codes[text]
		if dst = binary.AppendUvarint(dst, code); !seen {
			codes[text] = uint64(len(codes) + 1)
			dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
		}
	}
	return dst
}

func unpackColumn(data []byte, name string, rows int) dataset.Column {
	c := dataset.Column{Name: name}
	if c.Numbers, data = unpackNumbers(data, rows); len(data) == 0 {
		return c
	}
	c.Texts = make([]string, rows)
	var texts []string
	for i := range c.Texts {
		code, size := binary.Uvarint(data)
		if data = data[size:]; code == 0 {
			length, size := binary.Uvarint(data)
			texts, data = append(texts, string(data[size:][:length])), data[size+int(length):]
			code = uint64(len(texts))
		}
		c.Texts[i] = texts[code-1]
	}
	return c
}

// packNumbers writes short decimals, as most files have, as whole numbers. Zero stands for NaN.
func packNumbers(dst []byte, values []float64) []byte {
	places, short := decimalPlaces(values)
	switch {
	case values == nil:
		return append(dst, noNumbers)
	case !short:
		dst, _ = binary.Append(append(dst, rawNumbers), binary.LittleEndian, values) // it fails only on other types
		return dst
	}
	dst = append(dst, byte(places))
	scale := math.Pow10(places)
	for _, v := range values {
		var code int64
		if !math.IsNaN(v) {
			if code = int64(math.RoundToEven(v * scale)); code >= 0 {
				code++
			}
		}
		dst = binary.AppendVarint(dst, code)
	}
	return dst
}

func unpackNumbers(data []byte, rows int) (values []float64, rest []byte) {
	form, data := data[0], data[1:]
	if form == noNumbers {
		return nil, data
	}
	values = make([]float64, rows)
	if form == rawNumbers {
		size, _ := binary.Decode(data, binary.LittleEndian, values) // they are all there
		return values, data[size:]
	}
	scale := math.Pow10(int(form))
	for i := range values {
		code, size := binary.Varint(data)
		if data = data[size:]; code == 0 {
			values[i] = math.NaN()
		} else {
			values[i] = float64(max(code-1, min(code, 0))) / scale
		}
	}
	return values, data
}

// decimalPlaces returns the fewest places that write every value exactly, if there are so few.
func decimalPlaces(values []float64) (places int, ok bool) {
	const largest = 1 << 48 // up to which a value that is exact with some places is so with more
	scale, top := 1.0, 0.0
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		for math.RoundToEven(v*scale)/scale != v {
			if places, scale = places+1, scale*10; places > mostPlaces {
				return 0, false
			}
		}
		if size := math.Abs(v); size > top {
			top = size
		}
	}
	return places, top*scale < largest
}

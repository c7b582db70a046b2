package bridge

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// A reply reaches Python as the length of its JSON in 8 bytes, that JSON, and the cells of its
// arrays in order. Each piece is padded to a multiple of 8 bytes.
type reply struct {
	Result any        `json:"result"`
	Arrays []ndarray  `json:"arrays"`
	Holds  bool       `json:"holds"`
	Error  *exception `json:"error"`
	held   *held
}

// ndarray is a named array of a reply, with NumPy's code for its type.
type ndarray struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Shape []int  `json:"shape"`
	data  []byte
}

func vector(name string, v []float64) ndarray {
	return ndarray{name, "d", []int{len(v)}, view[byte](v)}
}

func indices(name string, v []int) ndarray { return ndarray{name, "p", []int{len(v)}, view[byte](v)} }

func blob(name string, data []byte) ndarray { return ndarray{name, "B", []int{len(data)}, data} }

func matrix(name string, m *mat.Dense) ndarray {
	if m == nil {
		return vector(name, nil)
	}
	raw := m.RawMatrix()
	if raw.Stride != raw.Cols {
		raw = dense.Clone(raw)
	}
	return ndarray{name, "d", []int{raw.Rows, raw.Cols}, view[byte](raw.Data[:raw.Rows*raw.Cols])}
}

func stacked(name string, rows [][]float64) ndarray {
	if len(rows) == 0 {
		return vector(name, nil)
	}
	return ndarray{name, "d", []int{len(rows), len(rows[0])}, view[byte](slices.Concat(rows...))}
}

// encode returns the pieces of the reply, with the wanted arrays, or all if none is named.
func (r reply) encode(want []string) ([][]byte, error) {
	r.Arrays = slices.DeleteFunc(r.Arrays, func(a ndarray) bool { return want != nil && !slices.Contains(want, a.Name) })
	r.Holds = r.held != nil
	text, err := json.Marshal(r)
	pieces := [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text}
	for _, a := range r.Arrays {
		pieces = append(pieces, a.data)
	}
	return pieces, err
}

func padded(size int) int { return (size + 7) &^ 7 }

// view returns the memory of a slice as one of another type. Go and NumPy align an
// allocation to the size of any number that divides its own.
func view[To, From byte | int | int32 | int64 | float32 | float64](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}

// Package container reads and writes the one format in which every model is
// saved: a JSON header that refers to raw arrays, under a checksum.
// docs/model-format.md describes it byte by byte.
package container

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Version is the format version that this release writes.
const Version = 1

const (
	magic      = "\x89KNET\r\n\x1a"
	prefixSize = len(magic) + 4 + 8 + 8 // magic, version, header length, payload length
)

// Matrix locates a matrix of float64 in the payload.
type Matrix struct {
	Offset int `json:"offset"`
	Rows   int `json:"rows"`
	Cols   int `json:"cols"`
}

// Blob locates bytes in the payload, such as a nested container.
type Blob struct {
	Offset int `json:"offset"`
	Length int `json:"length"`
}

type envelope[T any] struct {
	Kind  string `json:"kind"`
	Model T      `json:"model"`
}

// Writer gathers a payload. The zero value is ready to use.
type Writer struct{ payload []byte }

// Matrix appends a to the payload.
func (w *Writer) Matrix(a blas64.General) Matrix {
	ref := Matrix{len(w.payload), a.Rows, a.Cols}
	for i := 0; i < a.Rows && a.Cols > 0; i++ {
		for _, v := range dense.Row(a, i) {
			w.payload = binary.LittleEndian.AppendUint64(w.payload, math.Float64bits(v))
		}
	}
	return ref
}

// Vector appends v to the payload as a matrix of one row.
func (w *Writer) Vector(v []float64) Matrix { return w.Matrix(dense.Of(1, len(v), v)) }

// Blob appends b to the payload.
func (w *Writer) Blob(b []byte) Blob {
	ref := Blob{len(w.payload), len(b)}
	w.payload = append(w.payload, b...)
	return ref
}

// Finish returns the container of a model of the given kind.
func (w *Writer) Finish(kind string, header any) ([]byte, error) {
	text, err := json.Marshal(envelope[any]{kind, header})
	if err != nil {
		return nil, fmt.Errorf("saving a %s model: %w", kind, err)
	}
	out := make([]byte, 0, prefixSize+len(text)+len(w.payload)+sha256.Size)
	out = binary.LittleEndian.AppendUint32(append(out, magic...), Version)
	out = binary.LittleEndian.AppendUint64(out, uint64(len(text)))
	out = binary.LittleEndian.AppendUint64(out, uint64(len(w.payload)))
	out = append(append(out, text...), w.payload...)
	sum := sha256.Sum256(out)
	return append(out, sum[:]...), nil
}

// Reader reads a payload. After a failure its methods return empty values, and
// [Reader.Err] gives the first cause.
type Reader struct {
	payload []byte
	unread  int // bounds allocation when references overlap
	err     error
}

// Open verifies data, which must hold a model of the given kind, and decodes its header.
func Open(data []byte, kind string, header any) (*Reader, error) {
	text, payload, err := split(data)
	if err != nil {
		return nil, err
	}
	var found envelope[json.RawMessage]
	if err := json.Unmarshal(text, &found); err != nil {
		return nil, damaged("its header does not parse: %v", err)
	}
	if found.Kind != kind {
		return nil, check.ModelFilef("the file holds a %q model, not a %q model; load it with the package that saved it", found.Kind, kind)
	}
	decoder := json.NewDecoder(bytes.NewReader(found.Model))
	decoder.DisallowUnknownFields() // ignoring one could change the predictions
	if err := decoder.Decode(header); err != nil {
		return nil, check.ModelFilef("the model's header is not understood (%v); if a newer release saved it, upgrade", err)
	}
	return &Reader{payload: payload, unread: len(payload)}, nil
}

func split(data []byte) (header, payload []byte, err error) {
	if n := min(len(data), len(magic)); n == 0 || string(data[:n]) != magic[:n] {
		return nil, nil, check.ModelFilef("not a kernelnet model file; make one with knet fit")
	}
	if len(data) < prefixSize+sha256.Size {
		return nil, nil, truncated(len(data))
	}
	if version := binary.LittleEndian.Uint32(data[len(magic):]); version > Version {
		return nil, nil, check.ModelFilef("the model file has format version %d, and this release reads up to %d; upgrade kernelnet", version, Version)
	}
	headerSize := binary.LittleEndian.Uint64(data[len(magic)+4:])
	payloadSize := binary.LittleEndian.Uint64(data[len(magic)+12:])
	end := len(data) - sha256.Size
	body := data[prefixSize:end]
	if size := uint64(len(body)); headerSize > size || payloadSize > size-headerSize {
		return nil, nil, truncated(len(data))
	}
	if sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]) {
		return nil, nil, damaged("its checksum does not match")
	}
	return body[:headerSize], body[headerSize : headerSize+payloadSize], nil
}

func truncated(size int) error {
	return check.ModelFilef("the model file is truncated after %d bytes; copy it again or refit", size)
}

func damaged(format string, args ...any) error {
	return check.ModelFilef("the model file is damaged: %s; copy it again or refit", fmt.Sprintf(format, args...))
}

// Require records that the file is damaged, for the given reason, unless ok.
func (r *Reader) Require(ok bool, format string, args ...any) {
	if !ok && r.err == nil {
		r.err = damaged(format, args...)
	}
}

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Blob returns the bytes at ref, which share the container's storage.
func (r *Reader) Blob(ref Blob) []byte {
	inside := ref.Offset >= 0 && ref.Length >= 0 && ref.Length <= r.unread && ref.Offset <= len(r.payload)-ref.Length
	r.Require(inside, "an array lies outside the file")
	if r.err != nil {
		return nil
	}
	r.unread -= ref.Length
	return r.payload[ref.Offset : ref.Offset+ref.Length]
}

// Matrix returns a copy of the matrix at ref, whose elements must be finite.
func (r *Reader) Matrix(ref Matrix) blas64.General {
	most := max(len(r.payload)/8, 1)
	r.Require(ref.Rows >= 0 && ref.Cols >= 0 && ref.Rows <= most && ref.Cols <= most/max(ref.Rows, 1), "an array is larger than the file")
	raw := r.Blob(Blob{ref.Offset, 8 * ref.Rows * ref.Cols})
	if r.err != nil {
		return dense.New(0, 0)
	}
	a := dense.New(ref.Rows, ref.Cols)
	for i := range a.Data {
		v := math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
		if !check.IsFinite(v) {
			r.Require(false, "an array holds %v", v)
			return dense.New(0, 0)
		}
		a.Data[i] = v
	}
	return a
}

// Vector returns a copy of the elements at ref.
func (r *Reader) Vector(ref Matrix) []float64 { return r.Matrix(ref).Data }

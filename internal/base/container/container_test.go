package container

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

type sample struct {
	Weights Matrix `json:"weights"`
	Inner   Blob   `json:"inner"`
}

func sampleFile(t testing.TB) []byte {
	var w Writer
	data, err := w.Finish("sample", sample{w.Vector([]float64{1, -2}), w.Blob([]byte("abc"))})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantModelFileError(t *testing.T, err error, reason string) {
	t.Helper()
	if !errors.Is(err, fault.ErrModelFile) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a model file error that says %q", err, reason)
	}
}

// The bytes are spelled out from docs/model-format.md.
func TestLayoutIsAsDocumented(t *testing.T) {
	header := `{"kind":"sample","model":{"weights":{"offset":0,"rows":1,"cols":2},"inner":{"offset":16,"length":3}}}`
	want := []byte("\x89KNET\r\n\x1a" + "\x01\x00\x00\x00" +
		string(rune(len(header))) + "\x00\x00\x00\x00\x00\x00\x00" + "\x13\x00\x00\x00\x00\x00\x00\x00" + header +
		"\x00\x00\x00\x00\x00\x00\xf0\x3f" + "\x00\x00\x00\x00\x00\x00\x00\xc0" + "abc")
	sum := sha256.Sum256(want)
	if got, want := sampleFile(t), append(want, sum[:]...); !bytes.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestRoundTripKeepsEveryBit(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		rows, cols := rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(2, 5).Draw(t, "cols")
		data := rapid.SliceOfN(rapid.Float64(), rows*cols, rows*cols).Draw(t, "data")
		strided := dense.Slice(dense.Of(rows, cols, data), 0, rows, 1, cols)
		blob := rapid.SliceOf(rapid.Byte()).Draw(t, "blob")

		var w Writer
		file, err := w.Finish("sample", sample{Inner: w.Blob(blob), Weights: w.Matrix(strided)})
		if err != nil {
			t.Fatal(err)
		}
		var header sample
		r, err := Open(file, "sample", &header)
		if err != nil {
			t.Fatal(err)
		}
		sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		if got := r.Matrix(header.Weights); got.Rows != rows || !slices.EqualFunc(got.Data, dense.Clone(strided).Data, sameBits) {
			t.Errorf("matrix came back as %v", got)
		}
		if got := r.Blob(header.Inner); r.Err() != nil || !bytes.Equal(got, blob) {
			t.Errorf("blob came back as %v, %v", got, r.Err())
		}
	})
}

func TestEveryTruncationIsNamed(t *testing.T) {
	file := sampleFile(t)
	for n := 1; n < len(file); n++ {
		_, err := Open(file[:n], "sample", new(sample))
		wantModelFileError(t, err, "truncated")
	}
}

func TestEveryFlippedBitIsCaught(t *testing.T) {
	file := sampleFile(t)
	for bit := range 8 * len(file) {
		file[bit/8] ^= 1 << (bit % 8)
		_, err := Open(file, "sample", new(sample))
		wantModelFileError(t, err, "")
		file[bit/8] ^= 1 << (bit % 8)
	}
}

func TestForeignFiles(t *testing.T) {
	future := sampleFile(t)
	binary.LittleEndian.PutUint32(future[len(magic):], Version+1)
	otherKind, _ := new(Writer).Finish("other", sample{})
	newField, _ := new(Writer).Finish("sample", map[string]int{"later": 1})
	for reason, file := range map[string][]byte{
		"not a kernelnet model": []byte("a,b\n1,2\n"),
		"format version 2":      future,
		`holds a "other" model`: otherKind,
		"newer release":         newField,
		"checksum":              append(sampleFile(t), 0),
	} {
		_, err := Open(file, "sample", new(sample))
		wantModelFileError(t, err, reason)
	}
}

func TestBadReferences(t *testing.T) {
	for name, refs := range map[string][]Matrix{
		"negative offset": {{-8, 1, 1}},
		"past the end":    {{16, 1, 2}},
		"negative shape":  {{0, -1, -1}},
		"overflow":        {{0, math.MaxInt/2 + 1, 4}},
		"huge":            {{0, 1 << 30, 1 << 30}},
		"read twice":      {{0, 1, 2}, {0, 1, 2}},
		"not finite":      {{16, 1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			var w Writer
			w.Vector([]float64{1, 2, math.NaN()})
			file, _ := w.Finish("sample", sample{})
			r, err := Open(file, "sample", new(sample))
			if err != nil {
				t.Fatal(err)
			}
			for _, ref := range refs {
				r.Matrix(ref)
			}
			wantModelFileError(t, r.Err(), "damaged")
		})
	}
}

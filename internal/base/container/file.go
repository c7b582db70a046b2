package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// Save writes a model to a file, which may replace only a model of its kind. If it
// fails, the older file stays whole.
func Save(ctx context.Context, path string, model encoding.BinaryMarshaler) error {
	data, err := model.MarshalBinary()
	if err != nil {
		return err
	}
	if err := atomicfile.Spare(path, "model", Holds(kindOf(data))); err != nil {
		return err
	}
	return atomicfile.WriteBytes(ctx, path, data)
}

// Holds returns a test of whether some bytes begin a container of a kind, or one that
// is too damaged to name its kind.
func Holds(kind string) func(head []byte) bool {
	return func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(magic)) && cmp.Or(kindOf(head), kind) == kind
	}
}

// kindOf returns the kind with which a container's header begins, or "".
func kindOf(head []byte) string {
	rest, begins := bytes.CutPrefix(head[min(prefixSize, len(head)):], []byte(`{"kind":"`))
	if kind, _, ends := bytes.Cut(rest, []byte(`"`)); begins && ends {
		return string(kind)
	}
	return ""
}

// Load reads a file into a model.
func Load(path string, maxMemory int64, model encoding.BinaryUnmarshaler) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := Read(f, maxMemory)
	if err == nil {
		err = model.UnmarshalBinary(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Read returns the bytes of a container. It gives up at once on another kind of
// file, however large, and on one that would not fit in maxMemory when decoded.
func Read(r io.Reader, maxMemory int64) ([]byte, error) {
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(r, int64(len(magic)))); err != nil {
		return nil, err
	}
	if data.String() != magic {
		_, _, err := split(data.Bytes())
		return nil, err
	}
	fits := func(size int64) error {
		return memory.Check(2*float64(size), maxMemory, "loading the model", "raise the limit, or fit a smaller model")
	}
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if err := fits(info.Size()); err != nil {
				return nil, err
			}
			data.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := data.ReadFrom(io.LimitReader(r, memory.Limit(maxMemory)/2)); err != nil {
		return nil, err
	}
	return data.Bytes(), fits(int64(data.Len()))
}

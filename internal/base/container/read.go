package container

import (
	"bytes"
	"io"
	"io/fs"

	"github.com/kernelnet/kernelnet/internal/base/memory"
)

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

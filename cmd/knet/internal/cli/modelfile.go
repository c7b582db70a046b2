package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

// saveModel is [kernelnet.Model.Save] that Ctrl-C can stop.
func (a *app) saveModel(ctx context.Context, path string, m *kernelnet.Model) error {
	data, err := m.MarshalBinary()
	if err != nil {
		return err
	}
	return atomicfile.Write(ctx, path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// loadModel is [kernelnet.Load] under the global flags.
func (a *app) loadModel(path string) (*kernelnet.Model, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no model file %s; the model comes before the data, and knet fit makes one", path)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	var m kernelnet.Model
	data, err := container.Read(f, a.maxMemory)
	if err == nil {
		err = m.UnmarshalBinary(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m.WithBackend(a.be), nil
}

// forModel tells the reader what the model knows of the columns.
func (r *readFlags) forModel(m *kernelnet.Model) {
	if r.file.Like = m.Encoder(); r.file.Like == nil {
		r.keepSpelling(m.Summary().Columns...)
	}
}

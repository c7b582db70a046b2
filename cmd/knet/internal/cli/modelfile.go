package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

// loadModel is [kernelnet.Load] under the global flags.
func (a *app) loadModel(path string) (*kernelnet.Model, error) {
	var m kernelnet.Model
	err := container.Load(path, a.maxMemory, &m)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no model file %s; the model comes before the data, and knet fit makes one", path)
	}
	return m.WithBackend(a.be), err
}

// forModel tells the reader what the model knows of the columns.
func (r *readFlags) forModel(m *kernelnet.Model) {
	parts := m.Parts()
	m = parts[0]
	s := m.Summary()
	r.file.Trained, r.file.Uses, r.trainedLabel = m.Reading(), s.Columns, s.Label
	if r.file.Like = m.Encoder(); r.file.Like == nil {
		r.keepSpelling(s.Columns...)
	}
	for _, part := range parts[1:] { // whose rows may have made other columns useful
		more := slices.DeleteFunc(part.Summary().Columns, func(name string) bool { return slices.Contains(r.file.Uses, name) })
		r.file.Uses = append(r.file.Uses, more...)
		r.keepSpelling(more...)
	}
}

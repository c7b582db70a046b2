package bridge

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// csr is a matrix in SciPy's compressed sparse rows, with sorted indices and no duplicates.
type csr struct {
	Width                 int
	Indptr, Indices, Data array
	// Names, if set, asks for dense columns of those names. Keep asks for a sparse table.
	// Without either, the choice is the one that the program makes for a LIBSVM file.
	Names []string
	Keep  bool
}

// sparseNames are those that a sparse matrix may get in a fit.
var sparseNames = regexp.MustCompile(`(?i)^(features|x\d+)$`)

// sparseTable returns a table of the matrix and the further columns.
func (r *request) sparseTable(rows int, c *csr, further []dataset.Column) (*dataset.Table, error) {
	starts, indices := view[int](r.arrays[c.Indptr]), view[int32](r.arrays[c.Indices])
	values := view[float64](r.arrays[c.Data])
	if c.Keep || c.Names == nil && sparse.Pays(rows, c.Width, len(values)) {
		x := sparse.New(c.Width)
		x.Grow(rows, len(values))
		for i := range rows {
			x.Append(sparse.Row{Index: indices[starts[i]:starts[i+1]], Value: values[starts[i]:starts[i+1]]})
		}
		return dataset.FromSparse(x, 1, further...)
	}
	what := fmt.Sprintf("filling in the zeros of %d rows and %d columns", rows, c.Width)
	if err := memory.Check(memory.Floats(rows, c.Width), int64(r.Settings.MaxMemory), what, useLess); err != nil {
		return nil, err
	}
	columns := make([]dataset.Column, c.Width)
	for j := range columns {
		columns[j] = dataset.Column{Name: "x" + strconv.Itoa(j+1), Numbers: make([]float64, rows)}
		if c.Names != nil {
			columns[j].Name = c.Names[j]
		}
	}
	for i := range rows {
		for k := starts[i]; k < starts[i+1]; k++ {
			columns[indices[k]].Numbers[i] = values[k]
		}
	}
	return dataset.New(append(columns, further...)...)
}

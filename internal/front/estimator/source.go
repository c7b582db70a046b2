package estimator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Source returns the kernel matrix of all rows of t, and the kernel with what was
// left to the data filled in.
func (in *Input) Source(t *dataset.Table, kernel any, seed uint64, be backend.Backend) (*kernelmat.Source, any, error) {
	samples, err := in.Read(t, nil)
	if err != nil {
		return nil, nil, err
	}
	if kernel, err = in.Bind(kernel); err != nil {
		return nil, nil, err
	}
	var src *kernelmat.Source
	switch x := samples.(type) {
	case []string:
		src, err = kernelmat.NewSourceOf(kernel.(kernelmat.Kernel[string]), x, nil, be)
	case []kernelmat.Graph:
		src, err = kernelmat.NewSourceOf(kernel.(kernelmat.Kernel[kernelmat.Graph]), x, nil, be)
	case mat.Matrix:
		vector, _ := kernel.(kernelmat.Vector)
		if vector, err = kernelmat.ChooseBandwidth(vector, x, seed, be); err == nil {
			kernel = vector
			src, err = kernelmat.NewSource(vector, x, nil, be)
		}
	}
	return src, kernel, err
}

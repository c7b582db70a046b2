// Package sets loads and splits the data of the benchmarks.
package sets

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// Paper names the sets of the KNet paper, in the order of its Table 1.
var Paper = []string{"random", "adversarial", "spiral", "wine", "cancer", "car", "face", "divorce"}

// Load reads dir/group/name.csv. If dir is empty it returns the built-in set of
// that name. A set that is absent gives an error that is [fs.ErrNotExist].
func Load(ctx context.Context, dir, group, name string) (*dataset.Table, error) {
	if dir == "" && slices.Contains(dataset.BuiltinNames(), name) {
		return dataset.Builtin(name)
	}
	path := filepath.Join(dir, group, name+".csv")
	if _, err := os.Stat(path); dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; pass -data, as bench/README.md describes", path, fs.ErrNotExist)
	}
	return table.Read(ctx, path, nil)
}

// Folds is the number of folds in which accuracy is measured.
const Folds = 5

// Fold holds out those of n rows whose number is fold modulo [Folds].
func Fold(n, fold int) (train, test []int) {
	for i := range n {
		if i%Folds == fold {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	return train, test
}

// Thin returns at most so many rows of t, evenly spaced, since tables are often sorted by class.
func Thin(t *dataset.Table, most int) *dataset.Table { return t.Rows(dense.Evenly(t.Len(), most)) }

// Split is a classification problem, standardised on its training rows.
type Split struct {
	X, TestX           *mat.Dense
	Labels, TestLabels []int // from 0
}

// Cyclic holds out the rows of t whose number is fold modulo folds. The label is
// the last column.
func Cyclic(t *dataset.Table, folds, fold int) (*Split, error) {
	return Holdout(t, func(row int) bool { return row%folds == fold })
}

// Holdout holds out the rows of t for which isTest is true.
func Holdout(t *dataset.Table, isTest func(row int) bool) (*Split, error) {
	label := t.Names()[len(t.Names())-1]
	target, err := t.Target(label, dataset.Classify)
	if err != nil {
		return nil, err
	}
	var s Split
	var train, test []int
	for row, class := range target.Labels {
		if isTest(row) {
			test, s.TestLabels = append(test, row), append(s.TestLabels, class)
		} else {
			train, s.Labels = append(train, row), append(s.Labels, class)
		}
	}
	training := t.Rows(train)
	encoder, err := dataset.NewEncoder(training, &dataset.EncoderOptions{Label: label})
	if err != nil {
		return nil, err
	}
	if s.X, err = encoder.Encode(training, nil); err != nil {
		return nil, err
	}
	s.TestX, err = encoder.Encode(t.Rows(test), nil)
	return &s, err
}

// Accuracy is the share of places in which a and b are equal.
func Accuracy[T comparable](a, b []T) float64 {
	var same float64
	for i := range a {
		if a[i] == b[i] {
			same++
		}
	}
	return same / float64(len(a))
}

// FashionDir is where Debian's dataset-fashion-mnist puts its files.
const FashionDir = "/usr/share/datasets/fashion-mnist"

// FashionMNIST reads the first train and test images of the four files in dir.
func FashionMNIST(dir string, train, test int) (*Split, error) {
	const pixels, imageHeader, labelHeader = 28 * 28, 16, 8
	x := mat.NewDense(train+test, pixels+1, nil)
	row := 0
	for i, prefix := range []string{"train", "t10k"} {
		n := []int{train, test}[i]
		images, err := readIDX(filepath.Join(dir, prefix+"-images-idx3-ubyte.gz"), imageHeader, n*pixels)
		if err != nil {
			return nil, err
		}
		labels, err := readIDX(filepath.Join(dir, prefix+"-labels-idx1-ubyte.gz"), labelHeader, n)
		if err != nil {
			return nil, err
		}
		for image, label := range labels {
			for j, v := range images[image*pixels:][:pixels] {
				x.Set(row, j, float64(v))
			}
			x.Set(row, pixels, float64(label))
			row++
		}
	}
	t, err := dataset.FromMatrix(x, nil)
	if err != nil {
		return nil, err
	}
	return Holdout(t, func(row int) bool { return row >= train })
}

// readIDX returns the size bytes that follow the header of a gzipped IDX file.
func readIDX(path string, header, size int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, header+size)
	r, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.ReadFull(r, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data[header:], nil
}

package kernelnet_test

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

// transform is a kind of saved model that never nests in a [kernelnet.Model].
type transform interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Columns() int
	Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error)
	TransformRow(dst, row []float64) error
}

func TestGoldenTransforms(t *testing.T) {
	x, labels := testkit.Normal(1, 60, 3), make([]int, 60)
	for i := range labels {
		if x.At(i, 0) > 0 {
			labels[i] = 1
		}
	}
	rows := testkit.Matrix([][]float64{{0.5, -1, 2}, {0, 0.25, -0.75}})
	for name, c := range map[string]struct {
		loaded transform
		fit    func() (transform, error)
	}{
		"ism": {new(ism.Model), func() (transform, error) { return ism.Fit(t.Context(), x, labels, &ism.Options{Width: 2}) }},
		"ica": {new(ica.Model), func() (transform, error) { return ica.Fit(t.Context(), x, nil) }},
		"rff": {new(rff.Map), func() (transform, error) { return rff.New(kernelmat.Gaussian{Sigma: 2}, 3, &rff.Options{Features: 4}) }},
	} {
		t.Run(name, func(t *testing.T) {
			path := goldenPath(filepath.Join("transforms", name+".knet"))
			if _, err := os.Stat(path); *update && err != nil { // a file that exists is never rewritten
				m, err := c.fit()
				if err != nil {
					t.Fatal(err)
				}
				data, saveErr := m.MarshalBinary()
				text, err := json.Marshal(transformed(t, m, rows))
				if err := errors.Join(saveErr, err, os.WriteFile(path, data, 0o666), os.WriteFile(path+".json", append(text, '\n'), 0o666)); err != nil {
					t.Fatal(err)
				}
			}
			if err := c.loaded.UnmarshalBinary(readFile(t, path)); err != nil {
				t.Fatal(err)
			}
			var want []float64
			testkit.ReadJSON(t, path+".json", &want)
			if got := transformed(t, c.loaded, rows); !floats.EqualApprox(got, want, 1e-9) {
				t.Errorf("got %v, want %v", got, want)
			}
			first := make([]float64, len(want)/2)
			if err := c.loaded.TransformRow(first, rows.RawRowView(0)); err != nil || !floats.EqualApprox(first, want[:len(first)], 1e-9) {
				t.Errorf("the first row alone gives %v (%v), want %v", first, err, want[:len(first)])
			}
			if got := c.loaded.Columns(); got != 3 {
				t.Errorf("it takes %d columns, want 3", got)
			}
		})
	}
}

func TestEmptyTransformsAreRefused(t *testing.T) {
	for _, m := range []transform{new(ism.Model), new(ica.Model), new(rff.Map)} {
		_, marshal := m.MarshalBinary()
		_, all := m.Transform(t.Context(), mat.NewDense(1, 1, nil))
		for _, err := range []error{marshal, all, m.TransformRow(nil, nil)} {
			wantError(t, err, fault.ErrInput, "model is empty")
		}
	}
}

func transformed(t *testing.T, m transform, x mat.Matrix) []float64 {
	t.Helper()
	z, err := m.Transform(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return mat.DenseCopyOf(z).RawMatrix().Data
}

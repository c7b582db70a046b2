// Package testkit holds what the tests of several packages share.
package testkit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Normal returns a seeded r×c matrix of standard normal draws.
func Normal(from uint64, r, c int) *mat.Dense {
	rng := seed.Stream(from)
	data := make([]float64, r*c)
	for i := range data {
		data[i] = rng.NormFloat64()
	}
	return mat.NewDense(r, c, data)
}

// Matrix returns the matrix with the given rows.
func Matrix(rows [][]float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		m.SetRow(i, row)
	}
	return m
}

// ReadJSON decodes the file at path into v.
func ReadJSON(t testing.TB, path string, v any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, v); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}

// External returns the path of a file that the project may not ship, such as
// "data/classes/letter.csv", under the folder that KNET_TESTDATA names. It skips
// the test if the file is not there.
func External(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("KNET_TESTDATA")
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); dir == "" || err != nil {
		t.Skipf("%s is not shipped; set KNET_TESTDATA to a folder that holds it", name)
	}
	return path
}

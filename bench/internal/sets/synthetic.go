package sets

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// Shells returns normal rows in three classes, by the radius of the first two columns.
func Shells(rows, columns int) (*mat.Dense, []int) {
	x, labels := testkit.Normal(1, rows, columns), make([]int, rows)
	for i := range labels {
		labels[i] = min(2, int(x.At(i, 0)*x.At(i, 0)+x.At(i, 1)*x.At(i, 1)))
	}
	return x, labels
}

// Waves returns n×8 rows of a smooth, noisy function.
func Waves(n int, from uint64) (x *mat.Dense, y []float64) {
	x, y = testkit.Normal(from, n, 8), testkit.Normal(from+1, n, 1).RawMatrix().Data
	for i := range y {
		y[i] /= 10
		for j, v := range x.RawRowView(i) {
			y[i] += math.Sin(v * 2 / float64(j+2))
		}
	}
	return x, y
}

// WriteCSV writes a table of numbers, rounded to so many decimal places, or in full if that is 0.
func WriteCSV(path string, t *dataset.Table, places int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, columns, unit := bufio.NewWriter(file), t.Columns(), math.Pow10(places)
	fmt.Fprintln(out, strings.Join(t.Names(), ","))
	var line []byte
	for i := range t.Len() {
		line = line[:0]
		for _, c := range columns {
			v := c.Numbers[i]
			if places > 0 {
				v = math.Round(v*unit) / unit
			}
			line = append(strconv.AppendFloat(line, v, 'f', -1, 64), ',')
		}
		line[len(line)-1] = '\n'
		_, _ = out.Write(line) // Flush reports a failure
	}
	return errors.Join(out.Flush(), file.Close())
}

package columns

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
)

// components are the principal components of all the lines. A term in them is ridge
// regression, which finds many weak effects that would each be too faint for a term of its own.
type components struct {
	basis                 // whose cells are the design's rows
	slopes blas64.General // of each function, in each line
}

// lines lists the inputs that have a line.
func (d *Design) lines() (inputs []int) {
	for j, v := range d.variables {
		if v.line != nil {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// wantsPlane reports whether the rows are few for the lines, and their components cheap.
func (f *fit) wantsPlane() bool {
	lines, rows := float64(len(f.lines())), float64(f.Design.rows)
	return lines > 2 && rows < planeRowsPerLine*lines && rows*lines*min(rows, lines) < planeWork && 48*rows*lines < f.Bytes
}

func (d *Design) findComponents() (*components, error) {
	lines := d.lines()
	x := dense.New(d.rows, len(lines))
	for k, j := range lines {
		for i, v := range d.variables[j].line {
			dense.Row(x, i)[k] = float64(v)
		}
	}
	axes, values, err := algebra.PrincipalAxes(d.be, x)
	if err != nil {
		return nil, err
	}
	c := &components{slopes: axes}
	for k, v := range values {
		floats.Scale(math.Sqrt(float64(d.rows)/v), dense.Row(axes, k))
		v /= values[0]
		c.rough, c.smooth = append(c.rough, v), append(c.smooth, v*v)
	}
	c.functions = algebra.Product(d.be, blas.NoTrans, blas.Trans, axes, x)
	c.squares = dense.Clone(c.functions)
	floats.Mul(c.squares.Data, c.functions.Data)
	return c, nil
}

// addPlane adds a plane to a fit's result, as the lines that it is made of.
func (f *fit) addPlane(result *Fitted, t *term) {
	c, _ := f.components() // the term was made from them
	slopes, lines := algebra.Product(f.be, blas.Trans, blas.Trans, c.slopes, t.coef), f.lines()
	total := max(floats.Dot(slopes.Data, slopes.Data), 1e-300)
	for k, j := range lines {
		own := dense.Rows(slopes, k, k+1)
		result.add(shape{kind: line, input: j}, table{effects: own}, t.gain*floats.Dot(own.Data, own.Data)/total)
	}
}

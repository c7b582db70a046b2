package report

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/clustering"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
)

// Clusters draws the rows of t along the two principal axes of the space in which they were clustered.
func Clusters(title string, found *kernelnet.Clustering, t *dataset.Table, be backend.Backend) (*plot.Plot, error) {
	rows := seed.Sample(seed.Stream(0), t.Len(), maxPoints)
	x, err := found.Model.Encoder().Encode(t.Rows(rows), nil)
	if err != nil {
		return nil, err
	}
	space, err := found.Model.Estimator().(*clustering.Model).Transform(x)
	if err != nil {
		return nil, err
	}
	algebra.CentreColumns(space.RawMatrix())
	axes, _, err := algebra.PrincipalAxes(be, space.RawMatrix())
	if err != nil {
		return nil, err
	}
	z := algebra.Product(be, blas.NoTrans, blas.Trans, dense.Rows(axes, 0, min(2, axes.Rows)), space.RawMatrix())
	points := Points{X: dense.Row(z, 0), Classes: found.Model.Classes(), Labels: dense.Pick(found.Labels, rows)}
	if z.Rows > 1 {
		points.Y = dense.Row(z, 1)
		return Scatter(title, "first axis", "second axis", points), nil
	}
	for _, row := range rows {
		points.Y = append(points.Y, float64(row+1))
	}
	return Scatter(title, "first axis", "row", points), nil
}

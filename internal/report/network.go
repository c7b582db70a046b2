package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet"
)

const (
	sampleRows = 2000 // pass through every layer
	kernelRows = 240  // is the side of a kernel image
)

// AddModel adds the pictures of what m does to some of the labelled rows of t.
func (page *Page) AddModel(ctx context.Context, m *kernelnet.Model, t *dataset.Table, o *kernelnet.Options) error {
	usable, target, err := usableRows(m, t, o.Weight)
	if err != nil || m.Encoder() == nil {
		return err
	}
	rows := seed.Sample(seed.Stream(o.Seed), usable.Table.Len(), sampleRows)
	t, target = usable.Table.Rows(rows), folds.Subset(target, rows)
	page.findLeaks(m.Summary(), t, target)
	if err := page.learnShapes(ctx, m, t); err != nil {
		return err
	}
	network, ok := m.Estimator().(*knet.Model)
	if !ok {
		return nil
	}
	in := estimator.Input{Kind: estimator.Rows, Encoder: m.Encoder()}
	x, err := in.Read(t, nil)
	if err != nil {
		return err
	}
	return page.addNetwork(ctx, network, m.Encoder().Inputs(), x.(mat.Matrix), coloured(target), o.Backend)
}

// addNetwork adds the pictures of what a network does to the rows of x, which
// must be in random order. Of truth it uses the classes and labels, or the targets.
func (page *Page) addNetwork(
	ctx context.Context, network *knet.Model, inputs []dataset.Input, x mat.Matrix, truth Points, be backend.Backend,
) error {
	rows, _ := x.Dims()
	order := dense.Span(0, min(rows, kernelRows))
	slices.SortStableFunc(order, func(i, j int) int {
		if truth.Labels == nil {
			return cmp.Compare(truth.Targets[i], truth.Targets[j])
		}
		return cmp.Compare(truth.Labels[i], truth.Labels[j])
	})
	var sorted mat.Matrix
	var drawn *mat.Dense
	if wide, ok := x.(*sparse.Matrix); ok {
		picked := wide.Pick(order)
		sorted, drawn = picked, withoutCodes(folded(picked, inputs))
	} else {
		picked := dense.Mat(dense.Gather(x.(*mat.Dense).RawMatrix(), order))
		sorted, drawn = picked, withoutCodes(picked, inputs)
	}

	k, err := similarity(ctx, drawn, be)
	if err != nil {
		return err
	}
	page.Kernels = []KernelImage{{"input", k}}
	for i, layer := range network.Layers() {
		output, err := network.TransformLayer(ctx, sorted, i)
		if err != nil {
			return err
		}
		if network.Method() == knet.Paper {
			k, err = kernelmat.Gram(ctx, kernelmat.Linear{}, output, be) // its outputs are a kernel's features
		} else {
			k, err = similarity(ctx, output, be)
		}
		if err != nil {
			return err
		}
		page.Kernels = append(page.Kernels, KernelImage{fmt.Sprintf("layer %d: H* %.2f", i+1, layer.HSIC), k})
	}

	output, err := network.Transform(ctx, x)
	if err != nil {
		return err
	}
	page.View, err = view(output.RawMatrix(), truth, be)
	return err
}

// folded returns dense rows in which a wide input's columns wrap around, and where the
// inputs then are. Distances change little, since few entries meet.
func folded(x *sparse.Matrix, inputs []dataset.Input) (*mat.Dense, []dataset.Input) {
	const most = 2048
	narrow, width := slices.Clone(inputs), 0
	for k, in := range inputs {
		narrow[k].Offset, narrow[k].Width = width, min(in.Width, most)
		width += narrow[k].Width
	}
	rows, _ := x.Dims()
	out := dense.New(rows, width)
	for i, dst := range dense.Split(out) {
		for k, in := range inputs {
			entries := x.Row(i).Within(in.Offset, in.Width)
			for at, column := range entries.Index {
				dst[narrow[k].Offset+(int(column)-in.Offset)%most] += entries.Value[at]
			}
		}
	}
	return dense.Mat(out), narrow
}

// withoutCodes replaces each column of codes by a 0/1 column for each code in it, so that
// any two categories are equally far apart, as in a column of few.
func withoutCodes(x *mat.Dense, inputs []dataset.Input) *mat.Dense {
	var columns [][]float64
	for _, in := range inputs {
		if in.Kind != dataset.Code {
			for j := range in.Width {
				columns = append(columns, mat.Col(nil, in.Offset+j, x))
			}
			continue
		}
		codes, columnOf := mat.Col(nil, in.Offset, x), map[float64][]float64{}
		for row, code := range codes {
			if columnOf[code] == nil {
				columnOf[code] = make([]float64, len(codes))
				columns = append(columns, columnOf[code])
			}
			columnOf[code][row] = 1
		}
	}
	return mat.DenseCopyOf(dense.Mat(dense.Stack(columns)).T())
}

// similarity returns the Gaussian kernel matrix at half the median distance,
// which spreads its values over the range from 0 to 1.
func similarity(ctx context.Context, x *mat.Dense, be backend.Backend) (*mat.Dense, error) {
	median, err := kernelmat.MedianBandwidth(x, 0, be)
	if err != nil {
		return nil, err
	}
	return kernelmat.Gram(ctx, kernelmat.Gaussian{Sigma: median / 2}, x, be)
}

// view projects the output on two principal components.
// An output that varies along one line only is spread out by the rows' order.
func view(output blas64.General, truth Points, be backend.Backend) (*View, error) {
	output = dense.Centre(new([]float64), output, dense.ColumnMeans(output))
	axes, variances := dense.New(output.Cols, output.Cols), make([]float64, output.Cols)
	be.Gram(blas.Trans, 1, output, 0, axes)
	if err := be.EigenSym(axes, variances); err != nil {
		return nil, err
	}
	v := &View{Points: truth, XLabel: "first principal component", YLabel: "second principal component"}
	flat := len(variances) < 2 || variances[1] <= 1e-9*variances[0]
	if flat {
		v.XLabel, v.YLabel = "output", "rows, shuffled"
	}
	for i := range output.Rows {
		row, y := dense.Row(output, i), float64(i+1)
		if !flat {
			y = floats.Dot(row, dense.Row(axes, 1))
		}
		v.X, v.Y = append(v.X, floats.Dot(row, dense.Row(axes, 0))), append(v.Y, y)
	}
	return v, nil
}

// LayerKind names the kind of a layer.
func LayerKind(l knet.Layer) string {
	if l.Kind == "" {
		return "projection"
	} else if l.Forms > 1 {
		return fmt.Sprintf("%s (%d forecasts averaged)", l.Kind, l.Forms)
	}
	return string(l.Kind)
}

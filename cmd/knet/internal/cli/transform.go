package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/knet"
)

type transformFlags struct {
	applyFlags
	layer count
}

func (a *app) transformCommand() *cobra.Command {
	var f transformFlags
	cmd := &cobra.Command{
		Use:     "transform MODEL DATA",
		GroupID: groupModels,
		Short:   "Write a network's output for each row",
		Long: `Use a network as a feature map. The output is the last layer's scores for the
method knet, and its random Fourier features for knet-paper.`,
		Example: `  knet transform wine.knet builtin:wine -o features.csv
  knet transform wine.knet builtin:wine --layer 1`,
		Args: operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.transform(cmd.Context(), args[0], args[1], &f) },
	}
	cmd.Flags().Var(&f.layer, "layer", "stop after this layer, counted from 1 (default: the last)")
	f.add(cmd)
	return cmd
}

func (a *app) transform(ctx context.Context, model, source string, f *transformFlags) error {
	m, err := f.open(a, model)
	if err != nil {
		return err
	}
	if len(m.Parts()) > 1 {
		return check.Inputf("%s has a network for each of several labels; fit the one to transform by alone", model)
	}
	if names := m.Components(); names != nil && f.layer == 0 {
		return a.stream(ctx, source, &f.applyFlags, names, func(t *dataset.Table, warnings *dataset.Warnings) (cellsFunc, error) {
			z, err := m.Transform(ctx, t, &kernelnet.PredictOptions{Warnings: warnings})
			return numbersOf(z), err
		})
	}
	network, ok := m.Estimator().(*knet.Model)
	if !ok {
		return check.Inputf("%s holds a model of the method %s, which has no layers; use knet predict, or fit a network",
			model, m.Summary().Method)
	}
	depth := len(network.Layers())
	layer := cmp.Or(int(f.layer), depth)
	if layer > depth {
		return check.Optionf("--layer is %d, but the network has %d", layer, depth)
	}
	zeros := sparse.New(network.Columns())
	zeros.Append(sparse.Row{})
	probe, err := network.TransformLayer(ctx, zeros, layer-1)
	if err != nil {
		return err
	}
	header := cell.Numbered("z", probe.RawMatrix().Cols)
	return a.stream(ctx, source, &f.applyFlags, header, func(t *dataset.Table, warnings *dataset.Warnings) (cellsFunc, error) {
		x, err := (&estimator.Input{Encoder: m.Encoder()}).Read(t, warnings)
		if err != nil {
			return nil, err
		}
		z, err := network.TransformLayer(ctx, x.(mat.Matrix), layer-1)
		return numbersOf(z), err
	})
}

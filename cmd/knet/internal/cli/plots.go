package cli

import (
	"context"
	"io"

	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
)

func (a *app) savePlot(ctx context.Context, path string, p *plot.Plot) error {
	return a.writeTo(ctx, path, func(w io.Writer) error { return report.Write(w, path, p) })
}

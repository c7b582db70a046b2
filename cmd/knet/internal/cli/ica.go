package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

type icaFlags struct {
	read             readFlags
	out              rowFlags
	options          ica.Options
	mixing, unmixing string
	grid, edges      string
}

// icaResult is the JSON object of knet ica.
type icaResult struct {
	ica.Summary
	Inputs   []string    `json:"inputs"`
	Mean     []float64   `json:"mean"`
	Mixing   [][]float64 `json:"mixing"`
	Unmixing [][]float64 `json:"unmixing"`
	Columns  []string    `json:"columns"`
	Data     [][]float64 `json:"data,omitempty"`
	Verdict  string      `json:"verdict"`
}

func (a *app) icaCommand() *cobra.Command {
	var f icaFlags
	cmd := &cobra.Command{
		Use:     "ica DATA",
		Short:   "Unmix the columns into independent sources",
		GroupID: groupAnalysis,
		Long: `Treats the columns as linear mixtures of independent sources, and writes the
sources as CSV, one row per input row. They are the rotation of the whitened
columns with the least HSIC between every two.

At most one source may be Gaussian, unless the rows have neighbours and the
sources differ in how alike their neighbours are. Give --lags for rows in time
order, --grid for the pixels of an image, or --edges for the nodes of a graph.`,
		Example: `  knet ica microphones.csv -o voices.csv --mixing mixing.csv
  knet ica sensors.csv --ignore time --lags 2
  knet ica pixels.csv --grid 480x640`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.runICA(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.Var((*count)(&f.options.Components), "components", "number of sources (default: the rank of the columns)")
	flags.IntVar(&f.options.Lags, "lags", 0, "also make the sources independent across 1 to `N` rows")
	flags.StringVar(&f.grid, "grid", "", "the rows are the pixels of an image of `HEIGHTxWIDTH`, in reading order")
	flags.StringVar(&f.edges, "edges", "", "the rows are nodes, and each row of `FILE` joins two by their numbers")
	flags.Var((*positive)(&f.options.Sigma), "sigma", "bandwidth, in standard deviations of a source (default 0.7)")
	flags.Var((*count)(&f.options.Starts), "starts", "random rotations to search from (default 2)")
	f.out.add(cmd)
	addOutput(cmd, "mixing", &f.mixing, tableFile, "write the mixing matrix to `FILE`")
	addOutput(cmd, "unmixing", &f.unmixing, tableFile, "write the unmixing matrix to `FILE`")
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

// icaAdvice puts the flags into the library's advice.
var icaAdvice = strings.NewReplacer("try lags", "try --lags", "grid or edges", "--grid or --edges")

func (a *app) runICA(ctx context.Context, source string, f *icaFlags) error {
	if table.HoldsGraphs(source) {
		return check.Inputf("%s holds whole graphs, which are no mixtures of sources; "+
			"give a table with a row for each node of one graph, and its edges with --edges", source)
	}
	o, err := a.withStructure(ctx, f)
	if err != nil {
		return err
	}
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	f.read.noScale = true // whitening standardises, and the matrices stay in the file's units
	x, encoder, err := a.encode(t, a.encoderOptions(&f.read))
	if err != nil {
		return err
	}
	if err := requireMixtures(t, encoder, &f.read); err != nil {
		return err
	}
	o.Seed, o.MaxMemory, o.Backend, o.Progress = a.seed, a.maxMemory, a.be, a.progress
	model, err := ica.Fit(ctx, x, &o)
	if err != nil {
		return err
	}
	sources, err := model.Transform(ctx, x)
	if err != nil {
		return err
	}
	s := model.Summary()
	r := icaResult{
		Summary: s, Inputs: encoder.Names(), Columns: cell.Numbered("s", s.Components), Verdict: icaAdvice.Replace(s.Meaning()),
		Mean: model.Mean(), Mixing: dense.Split(model.Mixing().RawMatrix()), Unmixing: dense.Split(model.Unmixing().RawMatrix()),
	}
	if err := a.writeNamedRows(ctx, rowFlags{f.mixing, f.out.raw}, "column", r.Columns, r.Inputs, r.Mixing); err != nil {
		return err
	}
	if err := a.writeNamedRows(ctx, rowFlags{f.unmixing, f.out.raw}, "source", r.Inputs, r.Columns,
		r.Unmixing); err != nil {
		return err
	}
	if a.json && isStdout(f.out.path) {
		r.Data = dense.Split(sources.RawMatrix())
	} else if err := a.writeEach(ctx, &f.out, r.Columns, t.Len(), numbersOf(sources)); err != nil {
		return err
	}
	if s.Rank < len(r.Inputs) {
		a.notef("the %d columns have rank %d: some are constant or combinations of the others", len(r.Inputs), s.Rank)
	}
	neighbours := cell.Count(s.Lags, "lag")
	switch s.Structure {
	case "grid":
		neighbours = "neighbours within " + cell.Count(s.Lags, "step") + " on the grid"
	case "edges":
		neighbours = "neighbours along the edges"
	}
	a.notef("normalised HSIC, %s kernel, sigma %v, %s, seed %d: contrast %.3g after %d steps",
		s.Kernel, s.Sigma, neighbours, s.Seed, s.Contrast, s.Iterations)
	a.notef("%s", r.Verdict)
	return a.result(r, func(io.Writer) {})
}

// writeNamedRows writes a matrix, with a name before each row, if to has a path.
func (a *app) writeNamedRows(ctx context.Context, to rowFlags, corner string, header, names []string,
	rows [][]float64) error {
	if to.path == "" {
		return nil
	}
	return a.writeEach(ctx, &to, append([]string{corner}, header...), len(rows), func(w rowWriter, i int) {
		w.Text(names[i])
		w.Numbers(rows[i]...)
	})
}

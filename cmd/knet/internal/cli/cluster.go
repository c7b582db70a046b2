package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/report"
)

type clusterFlags struct {
	read readFlags
	rows rowFlags

	clusters           count
	unlike, plot, save string
	keep               []string
}

func (a *app) clusterCommand() *cobra.Command {
	var f clusterFlags
	cmd := &cobra.Command{
		Use:     "cluster DATA",
		GroupID: groupAnalysis,
		Short:   "Find groups of rows, without a label",
		Long: `Write CSV with the column "cluster", numbered from 1, the largest first. Every column
is an input unless --ignore names it. Without -k the number of clusters is chosen, and
is 1 if the table has none. Notes describe each cluster by the columns that set it apart.`,
		Example: `  knet cluster builtin:wine --ignore label --plot wine.png
  knet cluster customers.csv -k 4 --keep id -o segments.csv --save segments.knet
  knet cluster customers.csv --unlike country`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.cluster(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.VarP(&f.clusters, "clusters", "k", "number of clusters (default: from the data)")
	flags.StringVar(&f.unlike, "unlike", "", "look for clusters that do not depend on the column `NAME`")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy these `COLS`, such as IDs, to the end of each row")
	addOutput(cmd, "plot", &f.plot, plotFile, "draw the clusters in `FILE` (.png or .svg)")
	addOutput(cmd, "save", &f.save, modelFile, "save a `MODEL` with which knet predict assigns new rows")
	f.rows.add(cmd)
	f.read.all = flags
	addOption(cmd, "Ignore", &f.read.ignore)
	addOption(cmd, "Categorical", &f.read.categorical)
	addOption(cmd, "Numeric", &f.read.numeric)
	f.read.addFile(cmd)
	return cmd
}

func (a *app) cluster(ctx context.Context, source string, f *clusterFlags) error {
	f.read.keepSpelling(f.keep...)
	f.read.file.EveryRow = true // so that the output lines up with the file
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	kept, err := structured.Cells(t, f.keep)
	if err != nil {
		return err
	}
	a.progress("finding the clusters", 0, 0)
	found, err := kernelnet.Cluster(ctx, t, &kernelnet.ClusterOptions{
		Clusters: int(f.clusters), Unlike: f.unlike,
		Ignore: f.read.ignore, Categorical: f.read.categorical, Numeric: f.read.numeric,
		Seed: a.seed, MaxMemory: a.maxMemory, Backend: a.be,
	})
	if err != nil {
		return err
	}
	a.messages(found.Model.Summary().Messages)
	for _, c := range found.Clusters {
		if len(found.Clusters) > 1 {
			a.notef("%s", describeCluster(c))
		}
	}
	if f.save != "" {
		if err := container.Save(ctx, f.save, found.Model); err != nil {
			return err
		}
	}
	if f.plot != "" {
		p, err := report.Clusters("clusters of "+source, found, t, a.be)
		if err == nil {
			err = a.savePlot(ctx, f.plot, p)
		}
		if err != nil {
			return err
		}
	}
	name := func(w rowWriter, row int) { w.Text(found.Clusters[found.Labels[row]].Name) }
	return a.writeEach(ctx, &f.rows, append([]string{"cluster"}, f.keep...), t.Len(), name, kept...)
}

func describeCluster(c kernelnet.ClusterSummary) string {
	var traits []string
	for _, t := range c.Traits {
		if t.Level == "" {
			traits = append(traits, fmt.Sprintf("%s about %.5g (others %.5g)", t.Column, t.Inside, t.Outside))
		} else {
			traits = append(traits, fmt.Sprintf("%s is %q in %.0f%% (others %.0f%%)", t.Column, t.Level, 100*t.Inside, 100*t.Outside))
		}
	}
	if traits == nil {
		traits = []string{"no one column sets it apart"}
	}
	return fmt.Sprintf("cluster %s, %d rows: %s", c.Name, c.Rows, strings.Join(traits, "; "))
}

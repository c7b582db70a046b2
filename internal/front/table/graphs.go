package table

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// HoldsGraphs reports whether a source is a folder of graphs.
func HoldsGraphs(source string) bool { return source != "-" && len(graphSets(source)) > 0 }

// graphSets returns the NAME of each NAME_A.txt in a folder.
func graphSets(folder string) (names []string) {
	if !isFolder(folder) {
		return nil
	}
	entries, _ := os.ReadDir(folder) // the search for Parquet files reports a failure
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), "_A.txt"); ok && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names
}

func isFolder(source string) bool {
	info, err := os.Stat(source)
	return err == nil && info.IsDir()
}

// readGraphs reads a folder in the format of the TU Dortmund collection: NAME_A.txt,
// NAME_graph_indicator.txt and, if present, NAME_node_labels.txt and
// NAME_graph_labels.txt. The table has a column of graphs and, with the last, "label".
func readGraphs(ctx context.Context, folder string, opts *Options) (*dataset.Table, error) {
	sets := graphSets(folder)
	if len(sets) != 1 {
		return nil, check.Inputf("%s has %s named NAME_A.txt; "+
			"give a folder with one set of graphs in the TU Dortmund format",
			folder, cell.Count(len(sets), "file"))
	}
	prefix := filepath.Join(folder, sets[0])
	plain := &Options{Format: "csv", Delimiter: ",", Header: "no", Decimal: "point", MaxMemory: opts.MaxMemory}
	owners, err := readIntegers(ctx, prefix+"_graph_indicator.txt", 1, plain)
	if err != nil {
		return nil, err
	}
	nodes := owners.Len()
	var nodeLabels integers
	if path := prefix + "_node_labels.txt"; exists(path) {
		if nodeLabels, err = readIntegers(ctx, path, 0, plain); err != nil {
			return nil, err
		} else if nodeLabels.Len() != nodes {
			return nil, check.Inputf("%s has %s for %s; give one a node",
				path, cell.Count(nodeLabels.Len(), "label"), cell.Count(nodes, "node"))
		}
	}
	var graphs []kernelmat.Graph
	position := make([]int, nodes) // of each node within its graph
	for node := range nodes {
		id, label := owners.at(node, 0), 0
		if id < 1 || id > nodes {
			return nil, check.Inputf("%s: there is no graph %d; number the graphs from 1", owners.Locate(node), id)
		}
		if nodeLabels.Table != nil {
			label = nodeLabels.label(node)
		}
		graphs = append(graphs, make([]kernelmat.Graph, max(0, id-len(graphs)))...)
		g := &graphs[id-1]
		position[node], g.Labels = len(g.Labels), append(g.Labels, label)
	}
	edges, err := readIntegers(ctx, prefix+"_A.txt", 2, plain)
	if err != nil {
		return nil, err
	}
	for i := range edges.Len() {
		u, v := edges.at(i, 0)-1, edges.at(i, 1)-1
		if min(u, v) < 0 || max(u, v) >= nodes || owners.at(u, 0) != owners.at(v, 0) {
			return nil, check.Inputf("%s: nodes %d and %d are not in one graph; "+
				"number the nodes from 1 to %d, as the graph indicator lists them", edges.Locate(i), u+1, v+1, nodes)
		}
		g := &graphs[owners.at(u, 0)-1]
		g.Edges = append(g.Edges, [2]int{position[u], position[v]})
	}
	columns := []dataset.Column{{Name: structured.GraphColumn}}
	for _, g := range graphs {
		columns[0].Texts = append(columns[0].Texts, structured.FormatGraph(g))
	}
	if path := prefix + "_graph_labels.txt"; exists(path) {
		labels, err := Read(ctx, path, plain)
		if err != nil {
			return nil, err
		}
		if columns = append(columns, labels.Columns()...); labels.Len() != len(graphs) {
			return nil, check.Inputf("%s does not have one label for each of %s; give one a line",
				path, cell.Count(len(graphs), "graph"))
		}
		for j := range columns[1:] {
			columns[j+1].Name = "label" + strconv.Itoa(j+1)
		}
		columns[len(columns)-1].Name = "label"
		if len(columns) > 2 && opts.Note != nil {
			opts.Note(path + ": there are several labels, so the last is called label and the others label1, label2, …")
		}
	}
	t, err := dataset.New(columns...)
	if err != nil {
		return nil, err
	}
	return t.WithSource(folder, nil), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !os.IsNotExist(err)
}

// integers is a table of whole numbers.
type integers struct {
	*dataset.Table
	columns []dataset.Column
}

func (t integers) at(i, j int) int { return int(t.columns[j].Numbers[i]) }

// label returns the one number of a row or, of several, a hash, which is the same
// in every folder.
func (t integers) label(i int) int {
	if len(t.columns) == 1 {
		return t.at(i, 0)
	}
	hash := fnv.New64a()
	for j := range t.columns {
		fmt.Fprint(hash, t.at(i, j), ",")
	}
	return int(hash.Sum64() % math.MaxInt32)
}

// readIntegers reads rows of the given width, or of any if that is 0.
func readIntegers(ctx context.Context, path string, width int, opts *Options) (integers, error) {
	t, err := Read(ctx, path, opts)
	if err != nil {
		return integers{}, err
	}
	columns := t.Columns()
	if width > 0 && len(columns) != width {
		return integers{}, check.Inputf("%s has %s; give %s a line",
			path, cell.Count(len(columns), "column"), cell.Count(width, "whole number"))
	}
	for _, c := range columns {
		for i := range t.Len() {
			if v := c.Number(i); v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
				return integers{}, check.Inputf("%s: %s is not a whole number below 2³¹; correct it",
					t.Locate(i), cell.Quote(c.Text(i)))
			}
		}
	}
	return integers{t, columns}, nil
}

package graphs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/check"
	"github.com/kernelnet/kernelnet/internal/memory"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Column names the column of graphs in the table that [ReadFolder] returns.
const Column = "graph"

const (
	edgeSuffix = "_A.txt"
	// bytesPerLine bounds what one node or edge takes, as numbers and as text.
	bytesPerLine = 64
)

// ReadFolder reads NAME_A.txt and NAME_graph_indicator.txt, with
// NAME_node_labels.txt if it is there. The table has a row for each graph, and
// the column "label" if NAME_graph_labels.txt or NAME_graph_attributes.txt is there.
func ReadFolder(ctx context.Context, dir string, maxMemory int64) (*dataset.Table, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var prefixes []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), edgeSuffix); ok && !strings.HasPrefix(name, ".") {
			prefixes = append(prefixes, filepath.Join(dir, name))
		}
	}
	if len(prefixes) != 1 {
		return nil, check.Inputf("%s is a folder with %d files named NAME%s; name a file, or a folder that holds one set of graphs in the TU Dortmund format", dir, len(prefixes), edgeSuffix)
	}
	f := &folder{prefix: prefixes[0], maxMemory: maxMemory}
	for _, read := range []func(context.Context) error{f.readNodes, f.readNodeLabels, f.readEdges} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}
	t, err := f.table(ctx)
	if err != nil {
		return nil, err
	}
	return t.WithSource(dir, nil), nil
}

type folder struct {
	prefix    string
	maxMemory int64
	lines     int

	graphs []kernelmat.Graph
	nodes  []node // in the files' order
}

type node struct{ graph, index int }

func (f *folder) readNodes(ctx context.Context) error {
	err := f.eachLine(ctx, "_graph_indicator.txt", func(line string) error {
		number, err := strconv.Atoi(line)
		if err != nil || number < 1 || number > len(f.graphs)+1 {
			return fmt.Errorf("%.20q is not the number of a graph; number them 1, 2, 3, … as they first appear", line)
		}
		if number > len(f.graphs) {
			f.graphs = append(f.graphs, kernelmat.Graph{})
		}
		g := &f.graphs[number-1]
		f.nodes, g.Labels = append(f.nodes, node{number - 1, len(g.Labels)}), append(g.Labels, 0)
		return nil
	})
	if err == nil && f.nodes == nil {
		return check.Inputf("%s_graph_indicator.txt is empty; give each node's graph on a line", f.prefix)
	}
	return err
}

func (f *folder) readNodeLabels(ctx context.Context) error {
	const suffix = "_node_labels.txt"
	read := 0
	err := f.eachLine(ctx, suffix, func(line string) error {
		label, err := strconv.Atoi(line)
		if err != nil {
			return fmt.Errorf("%.20q is not a node label; give one whole number on each line", line)
		}
		if read < len(f.nodes) {
			f.graphs[f.nodes[read].graph].Labels[f.nodes[read].index] = label
		}
		read++
		return nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && read != len(f.nodes):
		return check.Inputf("%s%s has %d labels for %d nodes; give one for each", f.prefix, suffix, read, len(f.nodes))
	}
	return err
}

func (f *folder) readEdges(ctx context.Context) error {
	return f.eachLine(ctx, edgeSuffix, func(line string) error {
		from, to, _ := strings.Cut(line, ",")
		var ends [2]node
		for end, text := range []string{from, to} {
			number, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil || number < 1 || number > len(f.nodes) {
				return fmt.Errorf("%.20q is not an edge; give two nodes from 1 to %d, with a comma between", line, len(f.nodes))
			}
			ends[end] = f.nodes[number-1]
		}
		if ends[0].graph != ends[1].graph {
			return fmt.Errorf("the edge joins graphs %d and %d; keep each edge within one", ends[0].graph+1, ends[1].graph+1)
		}
		g := &f.graphs[ends[0].graph]
		g.Edges = append(g.Edges, [2]int{ends[0].index, ends[1].index})
		return nil
	})
}

func (f *folder) table(ctx context.Context) (*dataset.Table, error) {
	records := make([][]string, len(f.graphs))
	for i, g := range f.graphs {
		records[i] = []string{Format(g)}
	}
	for _, suffix := range []string{"_graph_labels.txt", "_graph_attributes.txt"} {
		var labels []string
		err := f.eachLine(ctx, suffix, func(line string) error {
			labels = append(labels, line)
			return nil
		})
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case len(labels) != len(records):
			return nil, check.Inputf("%s%s has %d labels for %d graphs; give one for each", f.prefix, suffix, len(labels), len(records))
		}
		for i, label := range labels {
			records[i] = append(records[i], label)
		}
		return dataset.FromRecords([]string{Column, "label"}, records)
	}
	return dataset.FromRecords([]string{Column}, records)
}

// eachLine visits the lines of one file that are not blank.
func (f *folder) eachLine(ctx context.Context, suffix string, visit func(line string) error) error {
	path := f.prefix + suffix
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	for number := 1; scanner.Scan(); number++ {
		if f.lines++; f.lines%4096 == 0 {
			tooLarge := memory.Check(float64(f.lines)*bytesPerLine, f.maxMemory, "reading "+path, "use fewer graphs, or raise --max-memory")
			if err := errors.Join(ctx.Err(), tooLarge); err != nil {
				return err
			}
		}
		if line := strings.TrimSpace(strings.TrimPrefix(scanner.Text(), "\ufeff")); line != "" {
			if err := visit(line); err != nil {
				return check.Inputf("%s, line %d: %w", path, number, err)
			}
		}
	}
	if err := scanner.Err(); err != nil {
		return check.Inputf("%s: %w", path, err)
	}
	return nil
}

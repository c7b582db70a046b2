package structured

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/kernelmat"
)

// GraphColumn names the column of a table that was read from a folder of graphs.
const GraphColumn = "graph"

// FormatGraph writes the node labels, a bar, and the edges between nodes numbered
// from 0. A path of three nodes is "7 7 8|0-1 1-2".
func FormatGraph(g kernelmat.Graph) string {
	labels, edges := make([]string, len(g.Labels)), make([]string, len(g.Edges))
	for i, label := range g.Labels {
		labels[i] = strconv.Itoa(label)
	}
	for i, edge := range g.Edges {
		edges[i] = strconv.Itoa(edge[0]) + "-" + strconv.Itoa(edge[1])
	}
	return strings.Join(labels, " ") + "|" + strings.Join(edges, " ")
}

// parseGraph reads what [FormatGraph] writes.
func parseGraph(text string) (kernelmat.Graph, error) {
	var g kernelmat.Graph
	labels, edges, ok := strings.Cut(text, "|")
	if !ok {
		return g, errors.New(`the cell is not a graph; give a folder in the TU Dortmund format, ` +
			`or write node labels and edges as "7 7 8|0-1 1-2"`)
	}
	for field := range strings.FieldsSeq(labels) {
		label, err := strconv.Atoi(field)
		if err != nil {
			return g, fmt.Errorf("the node label %.20q is not a whole number; number the labels", field)
		}
		g.Labels = append(g.Labels, label)
	}
	for field := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(field, "-")
		var edge [2]int
		for end, number := range []string{from, to} {
			node, err := strconv.Atoi(number)
			if err != nil || node < 0 || node >= len(g.Labels) {
				return g, fmt.Errorf("the edge %.20q does not join two of the %d nodes; "+
					"write it as 0-1, numbering them from 0", field, len(g.Labels))
			}
			edge[end] = node
		}
		g.Edges = append(g.Edges, edge)
	}
	return g, nil
}

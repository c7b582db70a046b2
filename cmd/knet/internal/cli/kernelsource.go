package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func addTextFlag(cmd *cobra.Command, column *string) {
	section(cmd, sectionKernel, func(flags *pflag.FlagSet) {
		flags.StringVar(column, "text", "", "the `COL` that a string kernel reads (default: the only text column)")
	})
}

// kernelSource returns the kernel matrix of all rows of t, and the kernel with
// what was left to the data filled in. The kernel may be nil, and text empty.
func (a *app) kernelSource(t *dataset.Table, kernel any, text string, r *readFlags) (*kernelmat.Source, any, error) {
	used, words, err := structured.Columns(t, r.ignore)
	if err != nil {
		return nil, nil, err
	}
	if kernel == nil && text != "" {
		kernel = kernelmat.Normalized[string]{Kernel: kernelmat.Spectrum{Length: 3}}
	} else if kernel == nil && len(used) > 0 && (len(used) == 1 || used[0] == structured.GraphColumn) {
		kernel = verbatimKernel(t, used[:1], r)
	}
	if !isVerbatim(kernel) {
		if text != "" {
			return nil, nil, check.Optionf("--text needs a string kernel, such as normalized(spectrum(length=3))")
		}
		vector, _ := kernel.(kernelmat.Vector)
		return a.rowSource(t, vector, *r)
	}

	onGraphs, isGraphKernel := kernel.(kernelmat.Kernel[kernelmat.Graph])
	switch {
	case text != "":
	case isGraphKernel && slices.Contains(words, structured.GraphColumn):
		text = structured.GraphColumn
	case len(words) == 1:
		text = words[0]
	default:
		return nil, nil, check.Inputf("the kernel reads one text column, and the table has %d; name one of %s with --text", len(words), cell.List(used))
	}
	cells := &observations{table: t}
	if isGraphKernel {
		return sourceOfCells(a, onGraphs, cells.graphs, text)
	}
	return sourceOfCells(a, kernel.(kernelmat.Kernel[string]), cells.texts, text)
}

func (a *app) rowSource(t *dataset.Table, kernel kernelmat.Vector, r readFlags) (*kernelmat.Source, any, error) {
	if !r.noScale && strings.Contains(fmt.Sprint(kernel), "periodic") {
		r.noScale = true
		a.notef("the columns keep their units, in which the period is measured")
	}
	data, err := a.encode(t, a.encoderOptions(&r))
	if err != nil {
		return nil, nil, err
	}
	if kernel, err = kernelmat.ChooseBandwidth(kernel, data.x, a.seed, a.be); err != nil {
		return nil, nil, err
	}
	src, err := kernelmat.NewSource(kernel, data.x, nil, a.be)
	return src, kernel, err
}

func sourceOfCells[T any](a *app, kernel kernelmat.Kernel[T], read func(column string) ([]T, error), column string) (*kernelmat.Source, any, error) {
	samples, err := read(column)
	if err != nil {
		return nil, nil, err
	}
	a.notef("the kernel reads the column %s and no other", cell.Quote(column))
	src, err := kernelmat.NewSourceOf(kernel, samples, nil, a.be)
	return src, kernel, err
}

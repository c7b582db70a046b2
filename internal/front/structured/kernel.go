package structured

import (
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// IsKernel reports whether a kernel compares cells as they are, not their encoding.
func IsKernel(kernel any) bool {
	_, vector := kernel.(kernelmat.Vector)
	return kernel != nil && !vector
}

// DefaultKernel returns the kernel for a lone column of graphs or of free text, in
// which most cells differ. It is nil for other columns, and those of a declared kind.
func DefaultKernel(t *dataset.Table, names, declared []string) any {
	if len(names) != 1 || slices.Contains(declared, names[0]) {
		return nil
	}
	column, err := t.Column(names[0])
	if err != nil || column.Texts == nil {
		return nil // the encoder reports an unknown name
	}
	words, cells := map[string]bool{}, 0
	for row := range t.Len() {
		text := column.Text(row)
		if text == "" {
			continue
		}
		if cells++; cells == 1 && names[0] == GraphColumn && strings.Contains(text, "|") {
			return kernelmat.Normalized[kernelmat.Graph]{Kernel: kernelmat.WeisfeilerLehman{Rounds: 3}}
		}
		if math.IsNaN(column.Number(row)) {
			words[text] = true
		}
	}
	if len(words) >= 8 && 2*len(words) > cells {
		return kernelmat.Normalized[string]{Kernel: kernelmat.Spectrum{Length: 3}}
	}
	return nil
}

package cli

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// kernelSource returns the kernel matrix of all rows of t, and the kernel with
// what was left to the data filled in. The kernel may be nil, and text empty.
func (a *app) kernelSource(t *dataset.Table, kernel any, text string, r *readFlags) (*kernelmat.Source, any, error) {
	in, kernel, err := a.kernelInput(t, kernel, text, r)
	if err != nil {
		return nil, nil, err
	}
	return in.Source(t, kernel, a.seed, a.be)
}

// impliedKernel returns the given kernel, or else the default for the text or graphs that are used, or nil.
func impliedKernel(t *dataset.Table, given any, text string, used []string, r *readFlags) any {
	switch {
	case given == nil && text != "":
		return kernelmat.Normalized[string]{Kernel: kernelmat.Spectrum{Length: 3}}
	case given == nil && len(used) > 0 && (len(used) == 1 || used[0] == structured.GraphColumn):
		return structured.DefaultKernel(t, used[:1], slices.Concat(r.categorical, r.numeric))
	}
	return given
}

// kernelInput returns how a kernel reads t, and the kernel, or the default for text.
func (a *app) kernelInput(t *dataset.Table, kernel any, text string, r *readFlags) (*estimator.Input, any, error) {
	used, words, err := structured.Columns(t, r.ignore)
	if err != nil {
		return nil, nil, err
	}
	kernel = impliedKernel(t, kernel, text, used, r)
	kind, columns := estimator.KindOf(kernel), a.encoderOptions(r)
	switch {
	case kind == estimator.Rows && text != "":
		return nil, nil, check.Optionf("--text needs a string kernel, such as normalized(spectrum(length=3))")
	case kind == estimator.Graphs && slices.Contains(words, structured.GraphColumn):
		text = cmp.Or(text, structured.GraphColumn)
	case !r.noScale && traits.NeedsOwnUnits(kernel):
		columns.NoScale = true
		a.notef("the columns keep their units, in which the kernel measures them")
	}
	in, err := estimator.NewInput(t, kind, text, columns)
	if err != nil {
		return nil, nil, err
	}
	a.messages(in.Notes())
	return &in, kernel, nil
}

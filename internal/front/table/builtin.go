package table

import (
	"context"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

var generators = map[string]func(int, uint64) *dataset.Table{
	"spiral": dataset.Spiral, "adversarial": dataset.Adversarial, "random": dataset.Random, "rings": dataset.Rings,
}

// readBuiltin reads NAME, or NAME:ROWS for a generated set.
func readBuiltin(_ context.Context, name string, opts *Options) (*dataset.Table, error) {
	if opts.Labels != "" {
		return nil, check.Optionf("built-in data has its own labels; leave out --labels")
	}
	name, size, sized := strings.Cut(name, ":")
	t, err := dataset.Builtin(name)
	if err != nil || !sized {
		return t, err
	}
	n, err := strconv.Atoi(size)
	if generators[name] == nil || err != nil || n < 1 {
		return nil, check.Inputf("builtin:%s:%s is not understood; only spiral, adversarial, random and rings "+
			"take a number of rows, as in builtin:rings:100000", name, size)
	}
	need, remedy := memory.Floats(n, len(t.Names())), "ask for fewer, or raise --max-memory"
	if err := memory.Check(need, opts.MaxMemory, "generating "+size+" rows", remedy); err != nil {
		return nil, err
	}
	return generators[name](n, 0), nil
}

package tablestat

import (
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/mmd"
)

// Null says where a p-value came from: how the test found what its statistic would
// be if there were no effect.
type Null struct {
	// Name is "permutation", "gamma", "linear" or "bootstrap". See [hsic.Null].
	Name string `json:"null"`
	// Permutations counts the random arrangements or, if Exhaustive, all of them.
	Permutations int  `json:"permutations"`
	Exhaustive   bool `json:"exhaustive"`
	// Approximate tells that the statistic, too, is that of a kernel of low rank.
	Approximate bool `json:"approximate"`
	// Robust tells that the p-value joins tests on ranks at several bandwidths.
	Robust bool `json:"robust"`
	// Block is the number of rows that stayed together under [Options.Serial].
	Block int `json:"block,omitempty"`
	// Seed is that of the options.
	Seed uint64 `json:"seed"`
}

func hsicNull(r *hsic.Result) Null {
	return Null{
		Name: string(r.Null), Permutations: r.Permutations, Exhaustive: r.Exhaustive,
		Approximate: r.Approximate, Robust: r.Robust, Block: r.Block, Seed: r.Seed,
	}
}

func mmdNull(r *mmd.Result) Null {
	return Null{
		Name: string(r.Null), Permutations: r.Permutations, Exhaustive: r.Exhaustive,
		Approximate: r.Approximate, Robust: r.Robust, Block: r.Block, Seed: r.Seed,
	}
}

// arrangements counts the observed one too.
func (n Null) arrangements() int {
	if n.Exhaustive {
		return n.Permutations
	}
	return n.Permutations + 1
}

// floor is the least p-value that so many hits can give. It is 0 without permutations.
func (n Null) floor(hits int) float64 {
	if n.Permutations == 0 {
		return 0
	}
	return float64(hits) / float64(n.arrangements())
}

// noteFloor warns when no data could give a significant p-value.
func (o *Options) noteFloor(n Null, hits int) {
	remedy := check.Notef("raise %s", check.Option("Permutations"))
	if n.Exhaustive {
		remedy = check.Notef("more rows are needed")
	}
	if floor := n.floor(hits); floor > o.Alpha {
		o.notef("%d arrangements cannot give a p-value below %.3g here; %s", n.arrangements(), min(floor, 1), remedy)
	}
}

package cli

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// kernelFlags choose a kernel.
type kernelFlags struct {
	expression   string
	sigma, gamma positive
}

// add adds --kernel, --sigma and --gamma. A suffix such as "-x" gives a second
// set, which then applies to the named variable alone.
func (k *kernelFlags) add(cmd *cobra.Command, suffix string) {
	section(cmd, sectionKernel, func(flags *pflag.FlagSet) {
		if suffix == "" {
			addOption(cmd, "Kernel", &k.expression)
			addOption(cmd, "Sigma", &k.sigma)
			flags.Var(&k.gamma, "gamma", "the bandwidth as γ = 1/2σ²")
		} else {
			flags.StringVar(&k.expression, "kernel"+suffix, "", "kernel `EXPR` for -"+suffix+" alone")
			flags.Var(&k.sigma, "sigma"+suffix, "σ for -"+suffix+" alone")
			flags.Var(&k.gamma, "gamma"+suffix, "γ for -"+suffix+" alone")
		}
	})
	cmd.MarkFlagsMutuallyExclusive("sigma"+suffix, "gamma"+suffix)
}

// bandwidth returns σ, from either flag, or 0 if neither was given.
func (k *kernelFlags) bandwidth() float64 {
	if k.gamma > 0 {
		return math.Sqrt(0.5 / float64(k.gamma))
	}
	return float64(k.sigma)
}

// takesGamma matches a lone kernel whose γ is not 1/2σ².
var takesGamma = regexp.MustCompile(`^\s*(laplacian|polynomial|sigmoid)\s*(?:\(([^()]*)\))?\s*$`)

// specification returns the kernel's expression, and the σ to fill in or 0. As in
// scikit-learn, --gamma is the kernel's own γ where it has one.
func (k *kernelFlags) specification() (expression string, sigma float64) {
	parts := takesGamma.FindStringSubmatch(k.expression)
	if k.gamma == 0 || parts == nil {
		return k.expression, k.bandwidth()
	}
	if parts[2] != "" {
		parts[2] += ", "
	}
	return fmt.Sprintf("%s(%sgamma=%v)", parts[1], parts[2], float64(k.gamma)), 0
}

// parse returns the kernel that the flags give, on rows, strings or graphs. It is
// nil if no flag was given.
func (k *kernelFlags) parse() (any, error) { return estimator.ParseKernel(k.specification()) }

// over is parse for the flags of one variable. A lone --sigma-x keeps the shared
// kernel, and a lone --kernel-x the shared bandwidth.
func (k kernelFlags) over(shared kernelFlags) (any, error) {
	if k != (kernelFlags{}) {
		k.expression = cmp.Or(k.expression, shared.expression)
	}
	kernel, err := k.parse()
	if vector, ok := kernel.(kernelmat.Vector); ok {
		kernel = kernelmat.WithBandwidth(vector, shared.bandwidth())
	}
	return kernel, err
}

package gp

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// judgeOnGroups checks a tuned process on whole groups, if those are what will be predicted. The likelihood
// credits a kernel for telling a row from the others of its group, and so favours one that is too narrow. A
// wider kernel and more noise take its place if new groups clearly gain, at the variance that is likeliest.
//
// Times need no such check: the likelihood is already that of each row given the earlier ones.
func (p *problem[T]) judgeOnGroups(ctx context.Context, best tuned[T]) (tuned[T], error) {
	const clearGain = 0.98
	sample, err := p.tuningSubset(0, lossTuningRows, eigenCopies)
	if err != nil || sample.keys.Honest() != split.Grouped {
		return best, err
	}
	before, err := sample.bestPenalty(ctx, best.kernel, best.noise)
	found := before
	for factor := 1.0; err == nil && factor <= 64; factor *= 4 {
		var next trial[T]
		if next, err = sample.bestPenalty(ctx, widened(best.kernel, factor), 0); !(next.rmse < found.rmse) && factor > 1 {
			break
		}
		found = next
	}
	if err != nil || !(found.rmse < clearGain*before.rmse) {
		return best, err
	}
	fit, err := sample.solve(ctx, found.kernel, &Summary{Noise: found.lambda})
	if err != nil {
		return best, err
	}
	_, dimension := fit.volume()
	variance := simd.Dot(sample.y, fit.coef) / dimension
	best.kernel, best.noise = foldBandwidths(amplified(found.kernel, variance)), variance*found.lambda
	return best, nil
}

// widened multiplies the bandwidths of k.
func widened[T any](k kernelmat.Kernel[T], factor float64) kernelmat.Kernel[T] {
	parameters := traits.Parameters(k)
	values := valuesOf(parameters)
	for i, p := range parameters {
		if p.Role == traits.Bandwidth {
			values[i] = traits.Clamp(factor * values[i])
		}
	}
	return traits.WithValues(k, values)
}

// amplified multiplies a kernel of which each term has a variance.
func amplified[T any](k kernelmat.Kernel[T], factor float64) kernelmat.Kernel[T] {
	if terms, isSum := traits.Of(k).Kernel().(kernelmat.Sum[T]); isSum {
		for i, term := range terms {
			terms[i] = amplified(term, factor)
		}
		return terms
	}
	values := valuesOf(traits.Parameters(k))
	values[0] = traits.Clamp(factor * values[0])
	return traits.WithValues(k, values)
}

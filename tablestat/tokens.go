package tablestat

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

// tokensShare is the part of a comparison's level that goes to the tokens of all sketches.
const tokensShare = 0.3

// testTokens returns the p-value of each sketched column whose tokens can differ between
// the reference and a batch: in which values are common, or in how many are new.
func (s *samples) testTokens(ctx context.Context, batch int) (map[string]float64, error) {
	m, rows := len(s.rows[0]), slices.Concat(s.rows[0], s.rows[batch])
	for i, row := range rows {
		rows[i] = s.stacked(row)
	}
	pValues := map[string]float64{}
	for _, sketch := range s.sketches {
		column, err := s.whole.Column(sketch.Column)
		if err != nil {
			return nil, err
		}
		var levels []*multiscale.Levels
		for _, tokens := range sketch.tokens(column, s.whole.Len()) {
			tokens = dense.Pick(tokens, rows)
			levels = append(levels, multiscale.Categories(bucketsOf(tokens)), multiscale.Categories(novelties(tokens, m)))
		}
		if levels = slices.DeleteFunc(levels, func(l *multiscale.Levels) bool { return l.Count() < 2 }); len(levels) == 0 {
			continue
		}
		each, err := s.differences(ctx, dense.New(len(rows), 1), levels, m, s.independent)
		if err != nil {
			return nil, err
		}
		pValues[sketch.Column] = permute.Simes(each, nil)
	}
	return pValues, nil
}

// joinTokens joins the p-value of the encoded columns with those of the tokens.
func (s *samples) joinTokens(p float64, tokens map[string]float64) float64 {
	if len(tokens) == 0 {
		return p
	}
	share := tokensShare
	if len(s.sketches) == len(s.inputs) {
		share = 1 - tokensShare
	}
	weights := append(slices.Repeat([]float64{share / float64(len(tokens))}, len(tokens)), 1-share)
	return permute.Simes(append(slices.Sorted(maps.Values(tokens)), p), weights)
}

// bucketsOf gives the commonest tokens a category each, and those that occur once a shared
// one with the blanks. It deals the rest into buckets. It is blind to a token's sample.
func bucketsOf(tokens []float64) []float64 {
	const buckets, common = multiscale.MaxCategories / 2, 5
	counts := map[float64]int{}
	for _, token := range tokens {
		if !math.IsNaN(token) {
			counts[token]++
		}
	}
	maps.DeleteFunc(counts, func(_ float64, count int) bool { return count == 1 })
	own := slices.SortedFunc(maps.Keys(counts), func(a, b float64) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	own = own[:min(len(own), buckets-1)]
	categories := make([]float64, len(tokens))
	for i, token := range tokens {
		if rank := slices.Index(own, token); rank >= 0 && counts[token] >= common {
			categories[i] = float64(1 + rank)
		} else if counts[token] > 0 {
			categories[i] = float64(buckets + multiscale.Bucket(token, buckets))
		}
	}
	return categories
}

// novelties is 1 for each token that the first m rows do not otherwise have. It is all 0
// unless the other rows have more of those, since the first rows' share errs upwards.
func novelties(tokens []float64, m int) []float64 {
	marks, known, unfamiliar := make([]float64, len(tokens)), multiscale.Known(tokens[:m]), multiscale.Unfamiliar(tokens[:m])
	for i, token := range tokens {
		if i < m && unfamiliar[i] || multiscale.IsNew(token, known) {
			marks[i] = 1
		}
	}
	if stat.Mean(marks[m:], nil) <= stat.Mean(marks[:m], nil) {
		clear(marks)
	}
	return marks
}

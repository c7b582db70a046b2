package kernelmat

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// features is a sparse vector of counts, sorted by key. A key is a 64-bit hash
// of a substring or subtree, so a sample's features depend on no other sample.
type features []feature

type feature struct {
	key   uint64
	count float64
}

// countKeys sorts keys and counts each.
func countKeys(keys []uint64) features {
	slices.Sort(keys)
	var f features
	for i, key := range keys {
		if i == 0 || key != keys[i-1] {
			f = append(f, feature{key: key})
		}
		f[len(f)-1].count++
	}
	return f
}

func (f features) dot(g features) float64 {
	var sum float64
	for len(f) > 0 && len(g) > 0 {
		switch {
		case f[0].key < g[0].key:
			f = f[1:]
		case f[0].key > g[0].key:
			g = g[1:]
		default:
			sum += f[0].count * g[0].count
			f, g = f[1:], g[1:]
		}
	}
	return sum
}

// postings lists, in order, the samples that have one feature.
type postings struct {
	samples []int
	counts  []float64
}

// bindFeatures binds the dot product of sparse features through an inverted
// index, so that a row costs only as much as the features that it shares.
func bindFeatures[T any](extract func(T) features, y []T) boundSamples[T] {
	index := make(map[uint64]*postings)
	own := make([]features, len(y))
	for j, sample := range y {
		own[j] = extract(sample)
		for _, f := range own[j] {
			p := index[f.key]
			if p == nil {
				p = new(postings)
				index[f.key] = p
			}
			p.samples, p.counts = append(p.samples, j), append(p.counts, f.count)
		}
	}
	ownView := featureView(own, index)
	return func(x []T) view {
		if x == nil {
			return ownView
		}
		rows := make([]features, len(x))
		for i, sample := range x {
			rows[i] = extract(sample)
		}
		return featureView(rows, index)
	}
}

func featureView(rows []features, index map[uint64]*postings) view {
	type shared struct {
		*postings
		count float64
	}
	matches, self := make([][]shared, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		self[i] = row.dot(row)
		for _, f := range row {
			if p := index[f.key]; p != nil {
				matches[i] = append(matches[i], shared{p, f.count})
			}
		}
	}
	return view{
		self: func(i int) float64 { return self[i] },
		block: func(dst blas64.General, i, j int) {
			for r := range dst.Rows {
				out := dense.Row(dst, r)
				clear(out)
				for _, m := range matches[i+r] {
					at, _ := slices.BinarySearch(m.samples, j)
					for ; at < len(m.samples) && m.samples[at] < j+len(out); at++ {
						out[m.samples[at]-j] += m.count * m.counts[at]
					}
				}
			}
		},
	}
}

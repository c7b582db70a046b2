package hsic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	scanColumns, scanRows = 32, 512
	shortlisted           = 16 // interactions that a search passes on to be weighed in full
)

// scan scores each free column against the residual, and against the residual
// times each partner's features. It returns both lists, the best first.
func (s *selector) scan(ctx context.Context) (singles, partnered []candidate, err error) {
	n, partners := s.residual.Cols, s.partners()
	leading := dense.Rows(s.residual, 0, min(s.residual.Rows, leadResiduals))
	all, ends, spectra := slices.Clone(s.residual.Data), []int{s.residual.Rows}, []spectrum{spectrumOf(s.residual)}
	for _, partner := range partners {
		p := products(s.columns[partner].features(leadFeatures), leading)
		all = append(all, p.Data...)
		ends, spectra = append(ends, len(all)/n), append(spectra, spectrumOf(p))
	}
	statistics, err := s.against(ctx, dense.Of(len(all)/n, n, all), ends)
	if err != nil {
		return nil, nil, err
	}
	for c := range s.columns {
		if s.taken[c] {
			continue
		}
		own, row := s.columns[c].spectrum(), dense.Row(statistics, c)
		if s.chosen == nil {
			s.alone[c] = row[0] / float64(n) / math.Sqrt(own.squares*spectra[0].squares)
		}
		singles = append(singles, candidate{a: c, b: -1, evidence: evidence(row[0], own, spectra[0])})
		for p, partner := range partners {
			partnered = keepBest(partnered, candidate{a: c, b: partner, evidence: evidence(row[p+1], own, spectra[p+1])})
		}
	}
	slices.SortFunc(singles, func(a, b candidate) int {
		return cmp.Or(byEvidence(a, b), cmp.Compare(float32(s.alone[b.a]), float32(s.alone[a.a])), a.a-b.a)
	})
	return singles, partnered, nil
}

// byEvidence ignores the last bits, in which the scores of equal columns may differ.
func byEvidence(a, b candidate) int { return cmp.Compare(float32(b.evidence), float32(a.evidence)) }

// keepBest inserts c in a sorted shortlist.
func keepBest(list []candidate, c candidate) []candidate {
	if len(list) == shortlisted && byEvidence(c, list[shortlisted-1]) > 0 {
		return list
	}
	at, _ := slices.BinarySearchFunc(list, c, func(a, b candidate) int {
		return cmp.Or(byEvidence(a, b), a.a-b.a, a.b-b.b)
	})
	list = slices.Insert(list, at, c)
	return list[:min(len(list), shortlisted)]
}

// against returns n·HSIC between each column and each group of the rows of probes.
func (s *selector) against(ctx context.Context, probes blas64.General, ends []int) (blas64.General, error) {
	n, serial := probes.Cols, s.Backend.WithThreads(1)
	statistics := dense.New(len(s.columns), len(ends))
	buffers := make([][2][]float64, s.Backend.Threads())
	return statistics, parallel.Blocks(ctx, len(buffers), len(s.columns), scanColumns, func(worker, lo, hi int) {
		width := 0
		for _, col := range s.columns[lo:hi] {
			width += len(col.weights)
		}
		if width == 0 {
			return
		}
		sums := dense.Resize(&buffers[worker][0], width, probes.Rows)
		clear(sums.Data)
		for from := 0; from < n && ctx.Err() == nil; from += scanRows {
			features, at := dense.Resize(&buffers[worker][1], width, min(scanRows, n-from)), 0
			for _, col := range s.columns[lo:hi] {
				for j := range col.weights {
					col.expand(dense.Row(features, at), j, from)
					at++
				}
			}
			part := dense.Slice(probes, 0, probes.Rows, from, from+features.Cols)
			serial.Gemm(blas.NoTrans, blas.Trans, 1, features, part, 1, sums)
		}
		at := 0
		for c := lo; c < hi; c++ {
			for _, weight := range s.columns[c].weights {
				row, start := dense.Row(sums, at), 0
				for group, end := range ends {
					dense.Row(statistics, c)[group] += weight * simd.Dot(row[start:end], row[start:end]) / float64(n)
					start = end
				}
				at++
			}
		}
	})
}

const (
	screenFlops      = 1e11
	screenMaxColumns = 30_000
	screenMaxRows    = 4096
	screenMinRows    = 256
	screenBlock      = 256
)

// pairScreen scores pairs of columns by Σ (Σᵢ fₐ(i)·f_b(i)·r(i))² over their
// leading features f and the residual's leading rows r: a matrix product for each r.
type pairScreen struct {
	*selector
	rows               []int
	features, residues int
}

// screen returns the pairs of free columns that interact most. With many columns
// it uses fewer features, and then fewer rows.
func (s *selector) screen(ctx context.Context) ([]candidate, error) {
	var free []int
	for c, taken := range s.taken {
		if !taken {
			free = append(free, c)
		}
	}
	if len(free) < 2 || len(free) > screenMaxColumns {
		return nil, nil
	}
	budget := screenFlops / (float64(len(free)) * float64(len(free)))
	rows := min(s.residual.Cols, screenMaxRows, max(screenMinRows, int(min(budget, screenMaxRows))))
	p := pairScreen{selector: s, rows: seed.Sample(seed.Stream(s.Seed, len(s.chosen)), s.residual.Cols, rows), features: 1}
	slices.Sort(p.rows)
	budget /= float64(rows)
	if budget >= leadFeatures*leadFeatures*leadResiduals {
		p.features = leadFeatures
	}
	p.residues = max(1, int(min(budget, leadResiduals, float64(s.residual.Rows))))

	blocks := slices.Collect(slices.Chunk(free, screenBlock/p.features))
	found := make([][]candidate, len(blocks))
	err := parallel.For(ctx, s.Backend.Threads(), len(blocks), func(_, i int) {
		found[i] = p.search(ctx, blocks[i:])
	})
	var best []candidate
	for _, c := range slices.Concat(found...) {
		best = keepBest(best, c)
	}
	return best, err
}

// search pairs the columns of the first block with those of every block.
func (p *pairScreen) search(ctx context.Context, blocks [][]int) (best []candidate) {
	var leftBuffer, rightBuffer, sumBuffer []float64
	own := p.expand(&rightBuffer, blocks[0])
	left := dense.Resize(&leftBuffer, own.Rows*p.residues, own.Cols)
	for i := range left.Rows {
		feature, residual := dense.Row(own, i/p.residues), dense.Row(p.residual, i%p.residues)
		for j, row := range p.rows {
			left.Data[i*left.Stride+j] = feature[j] * residual[row]
		}
	}
	serial, height := p.Backend.WithThreads(1), p.features*p.residues
	scores := make([]float64, screenBlock)
	for _, block := range blocks {
		if ctx.Err() != nil {
			break
		}
		right := p.expand(&rightBuffer, block)
		sums := dense.Resize(&sumBuffer, left.Rows, right.Rows)
		serial.Gemm(blas.NoTrans, blas.Trans, 1, left, right, 0, sums)
		simd.Mul(sums.Data, sums.Data)
		for i, a := range blocks[0] {
			clear(scores)
			for h := range height {
				simd.Axpy(1, dense.Row(sums, i*height+h), scores[:sums.Cols])
			}
			for j, b := range block {
				score := scores[j*p.features]
				for f := 1; f < p.features; f++ {
					score += scores[j*p.features+f]
				}
				if a < b && (len(best) < shortlisted || score >= best[shortlisted-1].evidence) {
					best = keepBest(best, candidate{a: a, b: b, evidence: score})
				}
			}
		}
	}
	return best
}

// expand returns the columns' leading features on the screen's rows, padded with zeros.
func (p *pairScreen) expand(buffer *[]float64, columns []int) blas64.General {
	f := dense.Resize(buffer, len(columns)*p.features, len(p.rows))
	for i := range f.Rows {
		col, j, dst := &p.columns[columns[i/p.features]], i%p.features, dense.Row(f, i)
		if j >= len(col.Table) {
			clear(dst)
			continue
		}
		table, scale := col.Table[j], math.Sqrt(min(1, col.weights[j]/col.weights[0]))
		for at, row := range p.rows {
			dst[at] = scale * table[col.Codes[row]]
		}
	}
	return f
}

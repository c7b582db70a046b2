package stream

import (
	"cmp"
	"context"
	"hash/fnv"
	"io"
	"iter"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Checked yields a caller's batches, but for empty ones, until one fails or ctx ends.
func Checked(ctx context.Context, batches iter.Seq2[*dataset.Table, error]) iter.Seq2[*dataset.Table, error] {
	return func(yield func(*dataset.Table, error) bool) {
		if batches == nil {
			return
		}
		for t, err := range batches {
			if err = cmp.Or(err, ctx.Err()); err == nil && t == nil {
				err = check.Inputf("the source gave neither a table nor an error; let it just end after its last rows")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if t.Len() > 0 && !yield(t, nil) {
				return
			}
		}
	}
}

// Bytes returns about the memory that t takes, if no two cells share a long text.
func Bytes(t *dataset.Table) float64 {
	const number, textHeader, shared = 8, 16, 32
	total := number * t.Len() // for the lines
	if t.IsSparse() {         // whose cells would have to be spelled out to be measured
		return float64(total)
	}
	for _, c := range t.Columns() {
		total += number*len(c.Numbers) + textHeader*len(c.Texts)
		for _, text := range c.Texts {
			if len(text) > shared {
				total += len(text)
			}
		}
	}
	return float64(total)
}

// checksum is a sum over cells, so it does not depend on how the rows were batched.
func checksum(t *dataset.Table) (sum uint64) {
	h := fnv.New64a()
	hash := func(text string) uint64 {
		h.Reset()
		_, _ = io.WriteString(h, text) // a hash takes anything
		return h.Sum64()
	}
	for _, c := range t.Columns() {
		column := hash(c.Name)
		for i := range t.Len() {
			if v := c.Number(i); !math.IsNaN(v) {
				sum += seed.Derive(column ^ math.Float64bits(v))
			} else if text := c.Text(i); text != "" {
				sum += seed.Derive(column ^ hash(text))
			}
		}
	}
	return sum
}

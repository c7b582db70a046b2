package stream

import (
	"context"
	"iter"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
)

// Holder reads batches into memory for as long as they fit, and can then yield them again, with the rest.
type Holder struct {
	held []*dataset.Table
	next func() (*dataset.Table, error, bool)
	// Close releases the source.
	Close func()
}

// NewHolder returns a holder that has read nothing yet.
func NewHolder(ctx context.Context, batches iter.Seq2[*dataset.Table, error]) *Holder {
	h := new(Holder)
	h.next, h.Close = iter.Pull2(Checked(ctx, batches))
	return h
}

// Whole returns all the rows as one table, or nil as soon as two copies of them, with
// so many more bytes for each row, would pass the limit. It leaves the caller to judge
// sparse rows and, if there are no such bytes, a lone batch.
func (h *Holder) Whole(limit, rowBytes float64) (*dataset.Table, error) {
	var need float64
	for {
		t, err, ok := h.next()
		switch {
		case err != nil:
			return nil, err
		case !ok:
			whole, err := dataset.Join(h.held...)
			h.held = []*dataset.Table{whole}
			return whole, err
		}
		h.held, need = append(h.held, t), need+2*Bytes(t)+rowBytes*float64(t.Len())
		if need > limit && !t.IsSparse() && (rowBytes > 0 || len(h.held) > 1) {
			return nil, nil
		}
	}
}

// Batches yields every batch, and lets go of those that were held.
func (h *Holder) Batches(yield func(*dataset.Table, error) bool) {
	for len(h.held) > 0 {
		t := h.held[0]
		if h.held = slices.Delete(h.held, 0, 1); !yield(t, nil) {
			return
		}
	}
	for t, err, ok := h.next(); ok && yield(t, err); {
		t, err, ok = h.next()
	}
}

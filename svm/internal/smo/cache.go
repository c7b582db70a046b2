package smo

import (
	"container/list"
	"context"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// cache keeps the most recently used rows of a matrix. Its buffers are allocated
// as they are needed, and outlive the matrix.
type cache struct {
	order, capacity int // of the largest matrix; in buffers
	single          bool

	matrix  Matrix
	recent  list.List       // of *cachedRow, most recently used first
	entries []*list.Element // by row; nil if not cached
	spare   *list.Element   // the first buffer that this matrix has not used
	slab    []float64       // allocated, and not yet cut into buffers

	fetched, missing []Row
	missingIndices   []int
}

type cachedRow struct {
	index  int
	values []float64
}

// width is the length of a buffer.
func (c *cache) width() int {
	if c.single {
		return (c.order + 1) / 2
	}
	return c.order
}

func (c *cache) use(k Matrix, n int) {
	c.matrix, c.entries, c.spare = k, zeroed(c.entries, n), c.recent.Front()
}

// fetch returns the given distinct rows, of which there are at most capacity.
// They are valid until the next call. After an error the cache needs a new matrix.
func (c *cache) fetch(ctx context.Context, indices []int) ([]Row, error) {
	for _, i := range indices { // first, so that none of them is evicted
		if entry := c.entries[i]; entry != nil {
			c.recent.MoveToFront(entry)
		}
	}
	c.fetched, c.missing, c.missingIndices = c.fetched[:0], c.missing[:0], c.missingIndices[:0]
	for _, i := range indices {
		isMissing := c.entries[i] == nil
		if isMissing {
			c.entries[i] = c.claim(i)
		}
		row := rowIn(c.entries[i].Value.(*cachedRow).values, len(c.entries), c.single)
		if isMissing {
			c.missing, c.missingIndices = append(c.missing, row), append(c.missingIndices, i)
		}
		c.fetched = append(c.fetched, row)
	}
	if len(c.missing) == 0 {
		return c.fetched, nil
	}
	return c.fetched, c.matrix.Rows(ctx, c.missing, c.missingIndices)
}

// claim finds a buffer for row i: a spare one, a new one, or the least recently used.
func (c *cache) claim(i int) *list.Element {
	var entry *list.Element
	switch {
	case c.spare != nil:
		entry, c.spare = c.spare, c.spare.Next()
	case c.recent.Len() < c.capacity:
		entry = c.recent.PushFront(&cachedRow{values: c.newBuffer()})
	default:
		entry = c.recent.Back()
		c.entries[entry.Value.(*cachedRow).index] = nil
	}
	entry.Value.(*cachedRow).index = i
	c.recent.MoveToFront(entry)
	return entry
}

// newBuffer cuts a buffer from a slab. The slabs double until they are large enough
// for huge pages, without which faults cost more than most kernels' values.
func (c *cache) newBuffer() []float64 {
	const slabValues = 2 << 20
	width := c.width()
	if len(c.slab) == 0 {
		held := c.recent.Len()
		c.slab = dense.NewLarge(min(c.capacity-held, max(held, minRows), slabValues/width+1), width).Data
	}
	buffer := c.slab[:width]
	c.slab = c.slab[width:]
	return buffer
}

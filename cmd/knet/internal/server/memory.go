package server

import (
	"context"
	"net/http"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// A pool is memory that requests take turns at. Bodies have one and answers another, and a
// request waits at most once at each, in that order, so no two wait for each other.
type pool struct {
	size int64
	free *semaphore.Weighted
}

func newPool(size int64) *pool { return &pool{size, semaphore.NewWeighted(size)} }

// A claim is what one request holds of a pool.
type claim struct {
	*pool
	patience time.Duration
	held     int64
}

var errNoMemory = statusf(http.StatusServiceUnavailable,
	"other requests hold all of the server's memory; try again, or raise --max-memory")

// take adds to the claim. Only the first call waits for other requests to end.
func (c *claim) take(ctx context.Context, bytes int64) error {
	if c.held+bytes > c.size {
		return statusf(http.StatusRequestEntityTooLarge,
			"the request needs %s, and the memory limit leaves it %s; send less at a time, or raise --max-memory",
			memory.Format(float64(c.held+bytes)), memory.Format(float64(c.size)))
	}
	if !c.free.TryAcquire(bytes) {
		ctx, cancel := context.WithTimeout(ctx, c.patience)
		defer cancel()
		if c.held > 0 || c.free.Acquire(ctx, bytes) != nil {
			return errNoMemory
		}
	}
	c.held += bytes
	return nil
}

// keep gives back all but so many bytes.
func (c *claim) keep(bytes int64) {
	if c.held-bytes > c.size/4 {
		runtime.GC() // or the next request's memory would come on top of this one's
	}
	if bytes < c.held {
		c.free.Release(c.held - bytes)
		c.held = bytes
	}
}

// Estimates, in bytes, of what an answer takes from its prediction to the last copy of its JSON.
const (
	perAnswer  = 400
	perNumber  = 128 // a probability or a share, without its name
	perNote    = 512
	perCell    = 64 // as an element of a tensor or of a record
	textCopies = 3  // of a name, a note or a cell
	wordCopies = 16 // of a cell that is split into words
	tiles      = 2 << 20
)

// answerBytes estimates the memory of answering all the records.
func (m *model) answerBytes(q *question, all records, pool int64) int64 {
	each := perAnswer + 2*perNumber*(len(m.summary.Quantiles)+len(m.Components()))
	for _, names := range [][]string{m.summary.Classes, m.summary.Columns} {
		for _, name := range names {
			each += perNumber + textCopies*len(name)
		}
		if !q.explains() {
			break
		}
	}
	copies, width := wordCopies, len(m.used)
	if e := m.Encoder(); e != nil && !e.IsSparse() {
		copies, width = textCopies, e.Width()
	}
	block := min(all.count, mostInBlock) * (perCell*len(m.used) + 2*8*width + 8*len(m.summary.Classes))
	need := int64(all.count)*int64(each) + int64(block) + int64(copies)*all.text + all.cells*perCell
	if all.count >= fewestInBlock || q.explains() {
		need += min(tiles, pool/4)
	}
	return need
}

// textBytes returns the most bytes that the model reads in one block of objects.
func (m *model) textBytes(objects []rawjson.Value) (most int) {
	for block := range slices.Chunk(objects, mostInBlock) {
		sum := 0
		for _, object := range block {
			for key, value := range object.Members() {
				if _, used := m.column(key); used {
					sum += len(value)
				}
			}
		}
		most = max(most, sum)
	}
	return most
}

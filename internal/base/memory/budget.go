package memory

import "github.com/kernelnet/kernelnet/internal/base/check"

// Budget is one call's account of its MaxMemory, which bounds the call's whole
// working set, its input included. The zero value has the default limit.
//
// A Budget is a value: what a function reserves in its own copy is released when
// it returns. Goroutines take a copy each, from [Budget.Share].
type Budget struct {
	maxMemory int64
	reserved  float64
}

// NewBudget starts the account of a call whose input takes the given bytes.
func NewBudget(maxMemory int64, input float64) Budget { return Budget{maxMemory, input} }

// Check fails if bytes more would pass the limit. The message gives the total:
// "<what> needs 3 GiB, over the memory limit of 1 GiB; <remedy>".
// The remedy is a string or a [check.Notef].
func (b Budget) Check(bytes float64, what string, remedy any) error {
	need, limit := b.reserved+bytes, float64(Limit(b.maxMemory))
	if need <= limit {
		return nil
	}
	return check.Memoryf("%s needs %s, over the memory limit of %s; %s", what, Format(need), Format(limit), remedy)
}

// Reserve is like [Budget.Check], and counts the bytes as held from then on.
func (b *Budget) Reserve(bytes float64, what string, remedy any) error {
	err := b.Check(bytes, what, remedy)
	if err == nil {
		b.reserved += bytes
	}
	return err
}

// Free returns the bytes that are not reserved, for sizing caches and blocks.
func (b Budget) Free() float64 { return max(0, float64(Limit(b.maxMemory))-b.reserved) }

// Share returns the budget of each of n tasks that run at once.
func (b Budget) Share(n int) Budget { return Budget{maxMemory: max(1, b.MaxMemory()/int64(n))} }

// MaxMemory returns what is free as the option of a package below. It is never
// 0, which would mean the default.
func (b Budget) MaxMemory() int64 { return max(1, Limit(b.maxMemory)-int64(b.reserved)) }

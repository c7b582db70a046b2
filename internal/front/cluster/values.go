package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
)

// Exchange returns every process's value, by rank. Values must suit encoding/gob.
func Exchange[T any](ctx context.Context, g Group, value T) ([]T, error) {
	if g.Size() == 1 {
		return []T{value}, ctx.Err()
	}
	var own bytes.Buffer
	if err := gob.NewEncoder(&own).Encode(value); err != nil {
		return nil, err
	}
	parts, err := g.Gather(ctx, own.Bytes())
	values := make([]T, len(parts))
	for rank := 0; rank < len(parts) && err == nil; rank++ {
		err = gob.NewDecoder(bytes.NewReader(parts[rank])).Decode(&values[rank])
	}
	return values, err
}

// OnThisMachine counts the processes that share this one's memory.
func OnThisMachine(ctx context.Context, g Group) (count int, err error) {
	own, _ := os.Hostname() // machines without a name are taken for one
	names, err := Exchange(ctx, g, own)
	for _, name := range names {
		if name == own {
			count++
		}
	}
	return count, err
}

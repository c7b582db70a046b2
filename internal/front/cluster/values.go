package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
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

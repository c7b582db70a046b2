package bridge

import (
	"context"
	"encoding"
	"encoding/json"
	"maps"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/tablestat"
)

// whole returns the request's monitor, or its parts as one model. The caller must call done.
func (r *request) whole() (_ encoding.BinaryMarshaler, done func(), _ error) {
	if r.Parts != nil {
		m, err := r.joined()
		return m, func() {}, err
	}
	h := r.held()
	if h.monitor == nil {
		return h.model, func() {}, nil
	}
	h.mu.Lock()
	return h.monitor, h.mu.Unlock, nil
}

func (r *request) joined() (*kernelnet.Model, error) {
	var parts []*kernelnet.Model
	for _, part := range r.Parts {
		m := find(part.Model).held.model
		if labels, ok := m.Metadata()[labelsKey]; ok {
			part.Metadata[labelsKey] = labels
		}
		parts = append(parts, m.WithMetadata(part.Metadata))
	}
	return kernelnet.Join(parts...)
}

func (r *request) path() string { return string(r.arrays[r.Data]) }

func save(ctx context.Context, r *request) (reply, error) {
	m, done, err := r.whole()
	defer done()
	if err != nil {
		return reply{}, err
	}
	return reply{}, container.Save(ctx, r.path(), m)
}

func marshal(_ context.Context, r *request) (reply, error) {
	m, done, err := r.whole()
	defer done()
	if err != nil {
		return reply{}, err
	}
	data, err := m.MarshalBinary()
	return reply{Arrays: []ndarray{blob("model", data)}}, err
}

// UnmarshalBinary opens a model or a monitor.
func (h *held) UnmarshalBinary(data []byte) error {
	if container.Holds("table-monitor")(data) && !container.Holds("kernelnet")(data) {
		h.monitor = new(tablestat.Monitor)
		return h.monitor.UnmarshalBinary(data)
	}
	h.model = new(kernelnet.Model)
	return h.model.UnmarshalBinary(data)
}

func unmarshal(_ context.Context, r *request) (reply, error) {
	h := new(held)
	return reply{held: h}, h.UnmarshalBinary(r.arrays[r.Data])
}

func load(_ context.Context, r *request) (reply, error) {
	h := new(held)
	if err := container.Load(r.path(), 0, h); err != nil {
		return reply{}, err
	}
	if h.monitor != nil {
		return reply{Result: loadedWatch(h.monitor), held: h}, nil
	}
	return reply{Result: map[string]int{"parts": len(h.model.Parts())}, held: h}, nil
}

// labelsKey has the metadata that tell a part which of its table's columns were labels, once it is alone.
const labelsKey = "labels"

func part(_ context.Context, r *request) (reply, error) {
	parts := r.held().model.Parts()
	m := parts[r.Part]
	if _, known := m.Metadata()[labelsKey]; len(parts) > 1 && !known {
		var labels []string
		for _, part := range parts {
			labels = append(labels, part.Summary().Label)
		}
		list, _ := json.Marshal(labels) // of strings
		metadata := map[string]string{labelsKey: string(list)}
		maps.Copy(metadata, m.Metadata())
		m = m.WithMetadata(metadata)
	}
	return r.present(m, nil), nil
}

func export(ctx context.Context, r *request) (reply, error) {
	m, err := r.joined()
	if err != nil {
		return reply{}, err
	}
	file, err := m.ONNX(ctx)
	if err != nil {
		return reply{}, err
	}
	return reply{}, file.Save(r.path())
}

package container

import "encoding/json"

// WriteSamples appends samples to the payload as a JSON list. Strings are in
// base64, since a JSON string would lose invalid UTF-8.
func WriteSamples[T any](w *Writer, samples []T) (Blob, error) {
	var list any = samples
	if texts, ok := list.([]string); ok {
		raw := make([][]byte, len(texts))
		for i, text := range texts {
			raw[i] = []byte(text)
		}
		list = raw
	}
	encoded, err := json.Marshal(list)
	return w.Blob(encoded), err
}

// ReadSamples returns the samples that [WriteSamples] put at ref.
func ReadSamples[T any](r *Reader, ref Blob) []T {
	var samples []T
	var err error
	if texts, ok := any(&samples).(*[]string); ok {
		var raw [][]byte
		err = json.Unmarshal(r.Blob(ref), &raw)
		for _, text := range raw {
			*texts = append(*texts, string(text))
		}
	} else {
		err = json.Unmarshal(r.Blob(ref), &samples)
	}
	r.Require(err == nil, "its samples are not of type %T (%v)", *new(T), err)
	return samples
}

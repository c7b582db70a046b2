package kernelnet_test

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/kernelnet/kernelnet"
)

// A small model learns its novelty test and its background when they are first needed.
func TestGoroutinesShareTheFirstUseOfASmallModel(t *testing.T) {
	rows, odd := shoppers(90), map[string]any{"age": 70, "channel": "phone", "region": nil}
	fit := func() *kernelnet.Model {
		return must(kernelnet.Fit(t.Context(), rows, &kernelnet.Options{Method: kernelnet.Ridge, Label: "spend"}))
	}
	file := must(fit().MarshalBinary())
	novelty := func(m *kernelnet.Model) []float64 {
		return must(m.Predict(t.Context(), rows, &kernelnet.PredictOptions{Novelty: true})).Novelty
	}
	base := func(m *kernelnet.Model) float64 {
		return must(m.ExplainMany(t.Context(), []map[string]any{odd}, nil))[0].Base
	}
	saved, fresh := reloaded(t, fit()), fit()
	var all sync.WaitGroup
	for what, agrees := range map[string]func() bool{
		"novelty": func() bool { return slices.Equal(novelty(fresh), novelty(saved)) },
		"base":    func() bool { return math.Abs(base(fresh)-base(saved)) < 1e-6 },
		"file":    func() bool { return bytes.Equal(must(fresh.MarshalBinary()), file) },
	} {
		all.Go(func() {
			if !agrees() {
				t.Errorf("the %s differs from that of a saved model", what)
			}
		})
	}
	all.Wait()
}

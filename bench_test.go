package kernelnet_test

import (
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
)

// BenchmarkDigits compares the backends on whole models. Package bench has more.
func BenchmarkDigits(b *testing.B) {
	digits, err := dataset.Builtin("digits")
	if err != nil {
		b.Fatal(err)
	}
	for _, method := range []kernelnet.Method{kernelnet.KNet, kernelnet.KNetPaper, kernelnet.SVM} {
		for _, be := range auto.Available() {
			b.Run("method="+string(method)+"/backend="+be.Name(), func(b *testing.B) {
				for b.Loop() {
					m, err := kernelnet.Fit(b.Context(), digits, &kernelnet.Options{Method: method, Backend: be})
					if err == nil {
						_, err = m.Predict(b.Context(), digits, nil)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// BenchmarkPredictRecord times one record, from its text to its probabilities.
func BenchmarkPredictRecord(b *testing.B) {
	m, record := cases[0].mustFit(b, trees(1, 60), nil), trees(2, 1).maps()[0]
	for b.Loop() {
		if _, err := m.PredictRecord(record); err != nil {
			b.Fatal(err)
		}
	}
}

//go:build linux || darwin

package main

import (
	"fmt"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func init() { library = append(library, comparison{"serial-labels", labelsAgainstLoneFits}) }

// labelsAgainstLoneFits sets one fit of five labels against five fits, both as traces imply them for many cores.
func labelsAgainstLoneFits(s *suite) {
	loans, labels := s.load("tables", "credit_data"), []string{"Status", "Income", "Amount", "Age", "Records"}
	rows := s.size(2000, 200)
	train, held := loans.Rows(dense.Span(0, rows)), loans.Rows(dense.Span(rows, loans.Len()))
	o := &kernelnet.Options{Backend: auto.Default().WithThreads(s.cores), MaxMemory: 16 << 30}
	estimate := func(name string, fit func() []*kernelnet.Model) timing {
		var parts []*kernelnet.Model
		var losses []float64
		t := traced(s.cores, func() { parts = fit() })
		for _, part := range parts {
			m := must(part.Evaluate(s.ctx, held, ""))
			losses = append(losses, m.LogLoss+m.RMSE) // the other task's is 0
		}
		return timing{name, t.elapsed, losses}
	}
	together := estimate("one fit", func() []*kernelnet.Model { return must(kernelnet.FitLabels(s.ctx, train, labels, o)).Parts() })
	apart := estimate("five fits", func() (parts []*kernelnet.Model) {
		for _, label := range labels {
			parts = append(parts, must(kernelnet.Fit(s.ctx, train, o.ForLabel(label, labels))))
		}
		return parts
	})
	s.compare(fmt.Sprintf("five labels, estimated for %d cores", s.cores), []timing{together}, apart, within(1e-3))
}

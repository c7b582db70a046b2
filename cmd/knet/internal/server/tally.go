package server

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

const (
	novelLevel      = 0.01 // the p-value up to which a row counts as novel
	checksPerSecond = 32   // rows whose novelty is checked before sampling begins
	namedColumns    = 100  // inputs with series of their own
	otherColumns    = "(others)"
)

// A tally counts the rows that a model of one label has predicted.
type tally struct {
	rows, blank, unseen           prometheus.Counter
	novel                         prometheus.Counter // nil if the model cannot tell
	blankByColumn, unseenByColumn map[string]prometheus.Counter

	mu     sync.Mutex
	second int64 // of the Unix clock
	recent int   // rows in that second
}

func (x *metrics) newTally(m *model) *tally {
	name := label(m.name)
	t := &tally{
		rows: x.rows.WithLabelValues(name), blank: x.blank.WithLabelValues(name), unseen: x.unseen.WithLabelValues(name),
		blankByColumn: map[string]prometheus.Counter{}, unseenByColumn: map[string]prometheus.Counter{},
	}
	if _, err := m.PredictMany(context.Background(), nil, &kernelnet.PredictOptions{Novelty: true}); err == nil || m.findsOddRows() {
		t.novel = x.novel.WithLabelValues(name)
	}
	if m.Encoder() == nil {
		return t
	}
	for k, in := range m.Encoder().Inputs() {
		column := label(in.Name)
		if k >= namedColumns {
			column = otherColumns
		}
		t.blankByColumn[in.Name] = x.blankByColumn.WithLabelValues(name, column)
		if in.Kind == dataset.Category || in.Kind == dataset.Code {
			t.unseenByColumn[in.Name] = x.unseenByColumn.WithLabelValues(name, column)
		}
	}
	return t
}

// retire drops the series of the columns that old reads and its successor does not, so that reloads cannot pile them up.
func (x *metrics) retire(old, successor *model) {
	for _, before := range old.labels() {
		var used map[string]string
		for _, after := range successor.labels() {
			if after.name == before.name {
				used = after.used
			}
		}
		for column := range before.used {
			if _, kept := used[column]; !kept && column != otherColumns {
				x.blankByColumn.DeleteLabelValues(label(before.name), label(column))
				x.unseenByColumn.DeleteLabelValues(label(before.name), label(column))
			}
		}
	}
}

// served is what one model has answered in a request.
type served struct {
	*model
	asked   *question
	records records
	answers []kernelnet.Explanation
}

// count takes in the rows of a reply that has been written to w.
func (s *Server) count(ctx context.Context, w http.ResponseWriter, done served) {
	t := done.tally
	t.rows.Add(float64(len(done.answers)))
	for i := range done.answers {
		answer := &done.answers[i]
		countCells(t.blank, t.blankByColumn, answer.Blank)
		countCells(t.unseen, t.unseenByColumn, answer.Unseen)
		if done.findsOddRows() && answer.Value <= novelLevel || !done.findsOddRows() && done.asked.Novelty && answer.Novelty <= novelLevel {
			t.novel.Inc()
		}
	}
	if t.novel == nil || done.findsOddRows() || done.asked.Novelty {
		return
	}
	rows, weight := t.draw(len(done.answers), time.Now().Unix())
	if rows != nil {
		_ = http.NewResponseController(w).Flush() // so that the client does not wait for the check
	}
	for _, row := range rows {
		record, _ := done.records.reread(row, map[string]any{}) // which has been read once
		p, err := done.PredictOne(ctx, record, &kernelnet.PredictOptions{Novelty: true, MaxMemory: s.config.MaxMemory})
		if err == nil && p.Novelty <= novelLevel {
			t.novel.Add(weight)
		}
	}
}

func countCells(rows prometheus.Counter, cells map[string]prometheus.Counter, columns []string) {
	if columns != nil {
		rows.Inc()
	}
	for _, column := range columns {
		if counter := cells[column]; counter != nil {
			counter.Inc()
		}
	}
}

// draw picks among the n rows of a request those whose novelty is checked. Each has the chance
// 1/weight, so a weighted count has no bias. The chance falls as the second fills, and of N rows
// in a second about checksPerSecond·(1 + ln(N/checksPerSecond)) are picked.
func (t *tally) draw(n int, second int64) (rows []int, weight float64) {
	t.mu.Lock()
	if t.second != second {
		t.second, t.recent = second, 0
	}
	t.recent += n
	weight = max(1, float64(t.recent)/checksPerSecond)
	t.mu.Unlock()
	for at := weight * rand.Float64(); at < float64(n); at += weight {
		rows = append(rows, int(at))
	}
	return rows, weight
}

package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernelnet/kernelnet"
)

// records are those of a request. Reading one keys it by the model's own names.
type records struct {
	count       int
	text, cells int64        // the bytes of text, and the cells, that are held decoded at one time
	blanks      int          // about how many cells are missing, and so will have a note
	decode      func() error // if set, comes before read
	read        func(i int) (map[string]any, error)
}

// Records are predicted a block at a time, unless they are too few to gain by it.
const fewestInBlock, mostInBlock = 8, 256

// answerAll returns a prediction for each record, with Shares if q asks for them.
func (s *Server) answerAll(ctx context.Context, m *model, q *question, all records, room *claim) ([]kernelnet.Explanation, error) {
	need := m.answerBytes(q, all, room.size)
	forNotes := max(0, min(int64(all.blanks)*perNote, room.size-need))
	err := room.take(ctx, need+forNotes)
	if err == nil && all.decode != nil {
		err = all.decode()
	}
	if err != nil {
		return nil, err
	}
	answers := make([]kernelnet.Explanation, 0, all.count)
	for lo := 0; lo < all.count; lo += mostInBlock {
		hi := min(lo+mostInBlock, all.count)
		for _, p := range s.tryBlock(ctx, m, q, all, lo, hi) {
			answers = append(answers, kernelnet.Explanation{Prediction: p})
		}
		for i := len(answers); i < hi; i++ {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			record, err := all.read(i)
			if err != nil {
				return nil, recordError{err, i + 1}
			}
			answer, err := s.answer(ctx, m, q, record)
			if err != nil && blamesRecord(err) {
				return nil, recordError{err, i + 1}
			} else if err != nil {
				return nil, err
			}
			answers = append(answers, answer)
		}
		for _, answer := range answers[lo:] {
			for _, note := range answer.Notes {
				forNotes -= int64(perCell + textCopies*len(note))
			}
		}
		if forNotes < 0 {
			if err := room.take(ctx, -forNotes); err != nil {
				return nil, err
			}
			forNotes = 0
		}
	}
	return answers, nil
}

// tryBlock predicts the records from lo to hi together. It returns nil if they must go
// one by one, as they do to find the first that is at fault.
func (s *Server) tryBlock(ctx context.Context, m *model, q *question, all records, lo, hi int) []kernelnet.Prediction {
	if hi-lo < fewestInBlock || q.explains() || ctx.Err() != nil {
		return nil
	}
	block := make([]map[string]any, hi-lo)
	for i := range block {
		var err error
		if block[i], err = all.read(lo + i); err != nil {
			return nil
		}
	}
	predictions, _ := m.PredictMany(ctx, block, s.options(q))
	return predictions
}

func (s *Server) answer(ctx context.Context, m *model, q *question, record map[string]any) (kernelnet.Explanation, error) {
	p, err := m.PredictOne(ctx, record, s.options(q))
	if err != nil || !q.explains() {
		return kernelnet.Explanation{Prediction: p}, err
	}
	e, err := m.ExplainOne(ctx, record, &kernelnet.ExplainOptions{Class: cmp.Or(q.class, p.Class), MaxMemory: s.config.MaxMemory})
	for _, note := range e.Notes {
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
	e.Prediction = p
	return e, err
}

// options are nil if q asks for nothing more, which makes a lone record quicker.
func (s *Server) options(q *question) *kernelnet.PredictOptions {
	if q.PredictOptions == (kernelnet.PredictOptions{}) {
		return nil
	}
	o := q.PredictOptions
	o.MaxMemory = s.config.MaxMemory
	return &o
}

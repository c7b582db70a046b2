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
	read        func(i int, into map[string]any) error
}

// reread returns record i in a map that is empty or has served before, as making one costs more than filling it.
func (all records) reread(i int, into map[string]any) (map[string]any, error) {
	clear(into)
	return into, all.read(i, into)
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
	block := make([]map[string]any, min(all.count, mostInBlock))
	for i := range block {
		block[i] = make(map[string]any, len(m.used))
	}
	for lo := 0; lo < all.count; lo += mostInBlock {
		hi := min(lo+mostInBlock, all.count)
		answers = s.tryBlock(ctx, m, q, all, block[:hi-lo], answers)
		for i := len(answers); i < hi; i++ {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			record, err := all.reread(i, block[0])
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

// tryBlock appends the answers for the next records, one for each map of block. It appends
// none if they must go one by one, as they do to find the first that is at fault.
func (s *Server) tryBlock(
	ctx context.Context, m *model, q *question, all records, block []map[string]any, answers []kernelnet.Explanation,
) []kernelnet.Explanation {
	ownClasses := q.explain && q.class == "" && q.Threshold.Class != "" // which one call cannot explain
	if len(block) < fewestInBlock || ownClasses || ctx.Err() != nil {
		return answers
	}
	for i := range block {
		if _, err := all.reread(len(answers)+i, block[i]); err != nil {
			return answers
		}
	}
	predictions, err := m.PredictMany(ctx, block, s.options(q))
	var explained []kernelnet.Explanation
	if err == nil && q.explains() {
		explained, err = m.ExplainMany(ctx, block, &kernelnet.ExplainOptions{Class: q.class, MaxMemory: s.config.MaxMemory})
	}
	for i := 0; err == nil && i < len(block); i++ {
		var e kernelnet.Explanation
		if explained != nil {
			e = explained[i]
		}
		answers = append(answers, joined(predictions[i], e))
	}
	return answers
}

func (s *Server) answer(ctx context.Context, m *model, q *question, record map[string]any) (e kernelnet.Explanation, err error) {
	p, err := m.PredictOne(ctx, record, s.options(q))
	if err == nil && q.explains() {
		e, err = m.ExplainOne(ctx, record, &kernelnet.ExplainOptions{Class: cmp.Or(q.class, p.Class), MaxMemory: s.config.MaxMemory})
	}
	return joined(p, e), err
}

// joined returns e with the prediction that was asked for, and the notes of both.
func joined(p kernelnet.Prediction, e kernelnet.Explanation) kernelnet.Explanation {
	for _, note := range e.Notes {
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
	e.Prediction = p
	return e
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

package server

import (
	"context"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// labels returns the model of each label.
func (m *model) labels() []*model {
	if m.parts != nil {
		return m.parts
	}
	return []*model{m}
}

// method names that of the labels or, if they differ, each of them.
func (m *model) method() string {
	var methods []string
	for _, part := range m.labels() {
		methods = append(methods, string(part.summary.Method))
	}
	slices.Sort(methods)
	return strings.Join(slices.Compact(methods), ",")
}

// findPart returns the model of one label among several, or nil.
func (s *Server) findPart(name string) *model {
	for _, whole := range s.names {
		for _, part := range s.slots[whole].current.Load().parts {
			if part.name == name {
				return part
			}
		}
	}
	return nil
}

// suited returns q without what suits only the other labels of a part's model.
func (q question) suited(part *model) *question {
	spares := func(suits func(*model) bool) bool {
		return !suits(part) && slices.ContainsFunc(part.whole.parts, suits)
	}
	has := func(class string) func(*model) bool {
		return func(m *model) bool { return folds.FindClass(m.summary.Classes, class) >= 0 }
	}
	if spares(func(m *model) bool { return m.summary.Classes == nil }) {
		q.Interval, q.Spread = 0, kernelnet.NoSpread
	}
	if spares(has(q.Threshold.Class)) {
		q.Threshold = kernelnet.Threshold{}
	}
	if spares(has(q.class)) {
		q.class, q.explain = "", true
	}
	return &q
}

// predictLabels answers each record with an object that has the answer for each label.
func (s *Server) predictLabels(ctx context.Context, m *model, q *question, body []byte, room *claim) (reply, error) {
	all, lone := []map[string]prediction{}, false
	var whole reply
	for _, part := range m.parts {
		own, err := s.predictOne(ctx, part, q.suited(part), body, room)
		if err != nil {
			return reply{}, err
		}
		whole.served = append(whole.served, own.served...)
		answers, isList := own.json.([]prediction)
		if lone = !isList; lone {
			answers = []prediction{*own.json.(*prediction)}
		}
		for i, answer := range answers {
			if i == len(all) {
				all = append(all, map[string]prediction{})
			}
			all[i][part.summary.Label] = answer
		}
	}
	if whole.json = all; lone {
		whole.json = all[0]
	}
	return whole, nil
}

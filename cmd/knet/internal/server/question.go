package server

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// question is what a request asks for besides the prediction.
type question struct {
	kernelnet.PredictOptions
	explain bool
	class   string // to explain
}

// parameters set the parts of a question from text. They are named after the flags
// of knet predict and knet explain.
var parameters = map[string]struct {
	form string
	set  func(q *question, text string) (ok bool)
}{
	"interval": {"a share between 0 and 1, such as 0.9", func(q *question, text string) bool {
		q.Interval, _ = cell.Number(text)
		return q.Interval > 0 && q.Interval < 1
	}},
	"sd": {"observation, function or none", func(q *question, text string) (ok bool) {
		q.Spread, ok = spreads[text]
		return ok
	}},
	"threshold": {"CLASS=P with P from 0 to 1, as in bad=0.1", func(q *question, text string) bool {
		cut := strings.LastIndexByte(text, '=') // a class may be named >=50K
		p, ok := cell.Number(text[cut+1:])
		q.Threshold = kernelnet.Threshold{Class: strings.TrimSpace(text[:max(cut, 0)]), Probability: p}
		return ok && q.Threshold.Class != ""
	}},
	"novelty": {"true or false", func(q *question, text string) bool { return setSwitch(&q.Novelty, text) }},
	"explain": {"true or false", func(q *question, text string) bool { return setSwitch(&q.explain, text) }},
	"class": {"the class to explain", func(q *question, text string) bool {
		q.class = text
		return text != ""
	}},
}

var spreads = map[string]kernelnet.Spread{
	"observation": kernelnet.WithNoise, "function": kernelnet.WithoutNoise, "none": kernelnet.NoSpread,
}

// setSwitch takes a bare name, as in ?novelty, for true.
func setSwitch(on *bool, text string) bool {
	var err error
	*on, err = strconv.ParseBool(cmp.Or(text, "true"))
	return err == nil
}

func (q *question) set(name, text string) error {
	p, known := parameters[name]
	if !known {
		return check.Optionf("there is no parameter %s; the parameters are %s",
			cell.Quote(name), cell.List(slices.Sorted(maps.Keys(parameters))))
	}
	if !p.set(q, text) {
		return check.Optionf("the parameter %s is %s; give %s", name, cell.Quote(text), p.form)
	}
	return nil
}

func (q *question) explains() bool { return q.explain || q.class != "" }

// wordOption names an option of the library as a request's parameter, or else as a flag.
func (s *Server) wordOption(o fault.Option) string {
	if name := strings.ToLower(o.Name); parameters[name].set != nil {
		return "the parameter " + name
	}
	return s.config.Flag(o)
}

// records yields each record, keyed by the model's own names, or why it cannot be read.
// It may reuse the map.
type records = iter.Seq2[map[string]any, error]

// answerAll answers for each record by itself, so that no answer depends on the rest of a list.
func (s *Server) answerAll(ctx context.Context, m *model, q *question, all records) ([]kernelnet.Explanation, error) {
	var answers []kernelnet.Explanation
	for record, err := range all {
		if err != nil {
			return nil, recordError{err, len(answers) + 1}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answer, err := s.answer(ctx, m, q, record)
		if err != nil {
			if blamesRecord(err) {
				err = recordError{err, len(answers) + 1}
			}
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// answer returns a prediction, with Shares if q asks for them.
func (s *Server) answer(ctx context.Context, m *model, q *question, record map[string]any) (kernelnet.Explanation, error) {
	var options *kernelnet.PredictOptions // nil is quicker
	if o := q.PredictOptions; o != (kernelnet.PredictOptions{}) {
		o.MaxMemory, options = s.config.MaxMemory, &o
	}
	p, err := m.PredictOne(ctx, record, options)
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

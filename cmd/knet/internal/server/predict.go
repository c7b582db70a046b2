package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// prediction is the answer of /predict for one record.
type prediction struct {
	Prediction    any                `json:"prediction"`
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	Quantiles     map[string]float64 `json:"quantiles,omitempty"`
	Components    map[string]float64 `json:"components,omitempty"`
	SD            *float64           `json:"sd,omitempty"`
	Lower         *float64           `json:"lower,omitempty"`
	Upper         *float64           `json:"upper,omitempty"`
	Novelty       *float64           `json:"novelty,omitempty"`
	Explanation   *explanation       `json:"explanation,omitempty"`
	Notes         []string           `json:"notes,omitempty"`
}

type explanation struct {
	Class  string             `json:"class,omitempty"`
	Base   float64            `json:"base"`
	Shares map[string]float64 `json:"shares"`
}

// predict answers a record with an object, and a list with a list.
func (s *Server) predict(ctx context.Context, m *model, r *http.Request, body []byte, room *claim) (reply, error) {
	q, err := queryOf(r.URL.RawQuery)
	switch {
	case err != nil:
		return reply{}, err
	case m.parts != nil:
		return s.predictLabels(ctx, m, q, body, room)
	}
	return s.predictOne(ctx, m, q, body, room)
}

// predictOne is [Server.predict] for one label.
func (s *Server) predictOne(ctx context.Context, m *model, q *question, body []byte, room *claim) (reply, error) {
	given, err := parseJSON(body)
	if err != nil {
		return reply{}, err
	}
	var objects []rawjson.Value
	for object := range given.Elements() {
		objects = append(objects, object)
		if err := s.checkBatch(int64(len(objects))); err != nil {
			return reply{}, err
		}
	}
	if !given.IsList() {
		objects = append(objects, given)
	}
	rows := records{count: len(objects), text: int64(len(body)), blanks: bytes.Count(body, []byte("null"))}
	rows.read = func(i int, into map[string]any) error { return m.readRecord(objects[i], into) }
	if wordCopies*rows.text > room.size/4 { // it is worth a pass to claim less
		rows.text = int64(m.textBytes(objects))
	}
	answers, err := s.answerAll(ctx, m, q, rows, room)
	if listed, ok := errors.AsType[recordError](err); ok && !given.IsList() {
		err = listed.cause
	}
	if err != nil {
		return reply{}, err
	}
	all := make([]prediction, len(answers))
	for i := range answers {
		all[i] = m.predictionOf(&answers[i], q)
	}
	answer := reply{json: all, served: []served{{m, q, rows, answers}}}
	if !given.IsList() {
		answer.json = &all[0]
	}
	return answer, nil
}

func queryOf(query string) (*question, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, check.Optionf("the query cannot be read: %w", err)
	}
	q := new(question)
	for name, texts := range values {
		if len(texts) > 1 {
			return nil, check.Optionf("the parameter %s is given twice; keep one", cell.Quote(name))
		}
		if err := q.set(name, texts[0]); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// readRecord adds to an empty record the members of an object that the model reads.
func (m *model) readRecord(object rawjson.Value, record map[string]any) (err error) {
	if !object.IsObject() {
		return check.Inputf("the record is not a JSON object; send one with the keys %s", cell.List(m.summary.Columns))
	}
	rawjson.Walk(object, func(key, value rawjson.Value) bool {
		column, used := m.used[string(key.Text())] // which copies no key
		if !used {
			column, used = m.column(key.Unquote())
		}
		if before := len(record); used {
			if record[column] = cellOf(value); len(record) == before {
				err = check.Inputf("the record gives column %s twice; keep one", check.Column(column))
			}
		}
		return err == nil
	})
	return err
}

func (m *model) predictionOf(e *kernelnet.Explanation, q *question) prediction {
	p := prediction{Prediction: e.Value, Probabilities: keyed(m.summary.Classes, e.Probabilities), Notes: e.Notes}
	if m.summary.Classes != nil {
		p.Prediction = e.Class
	}
	if e.Quantiles != nil {
		p.Quantiles = make(map[string]float64, len(e.Quantiles))
		for k, value := range e.Quantiles {
			p.Quantiles[cell.Format(m.summary.Quantiles[k])] = value
		}
	}
	if q.Spread != kernelnet.NoSpread {
		p.SD = &e.SD
	}
	if q.Interval != 0 {
		p.Lower, p.Upper = &e.Lower, &e.Upper
	}
	if e.Components != nil {
		p.Components = keyed(m.Components(), e.Components)
	}
	if m.findsOddRows() {
		p.Novelty = &e.Value
	} else if q.Novelty {
		p.Novelty = &e.Novelty
	}
	if q.explains() {
		p.Explanation = &explanation{cmp.Or(q.class, e.Class), e.Base, keyed(m.summary.Columns, e.Shares)}
	}
	return p
}

func keyed(names []string, numbers []float64) map[string]float64 {
	byName := make(map[string]float64, len(numbers))
	for i, number := range numbers {
		byName[names[i]] = number
	}
	return byName
}

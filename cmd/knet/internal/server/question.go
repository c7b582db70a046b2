package server

import (
	"cmp"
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
	"threshold": {"CLASS=P with P from 0 to 1, as in bad=0.1", func(q *question, text string) (ok bool) {
		q.Threshold.Class, q.Threshold.Probability, ok = cell.CutNumber(text)
		return ok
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

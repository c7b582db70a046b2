package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Facts describe a model in a few lines.
func Facts(s kernelnet.Summary) []Fact {
	var facts []Fact
	add := func(name, value string) { facts = append(facts, Fact{Name: name, Value: value}) }
	add("method", string(s.Method))
	if s.Task != "" {
		add("task", s.Task)
	} else if s.Classes != nil {
		add("predicts", fmt.Sprintf("%s, of %d classes: %s", s.Label, len(s.Classes), cell.List(s.Classes)))
	} else {
		add("predicts", s.Label+", a number")
	}
	add("from", cell.Count(len(s.Columns), "column")+": "+cell.List(s.Columns))
	if s.Loss != "" {
		add("loss", s.Loss)
	}
	if s.Quantiles != nil && s.Layers != nil { // ridge has its one among its values
		add("quantiles", strings.Trim(fmt.Sprint(s.Quantiles), "[]"))
	}
	moved := "the prediction"
	if s.Positive != "" {
		moved = "the chance of " + cell.Quote(s.Positive)
	}
	if s.Increasing != nil {
		add("increasing", moved+" never falls with "+cell.List(s.Increasing))
	}
	if s.Decreasing != nil {
		add("decreasing", moved+" never rises with "+cell.List(s.Decreasing))
	}
	if s.Exposure != "" {
		add("exposure", s.Exposure)
	}
	if s.Time != "" {
		add("time", s.Time)
	}
	if s.Group != "" {
		add("group", s.Group)
	}
	if s.Rows > 0 {
		add("trained on", cell.Count(s.Rows, "row"))
	}
	if s.Layers != nil {
		add("layers", fmt.Sprintf("%d (stopped by: %s)", len(s.Layers), s.Stop))
	}
	if s.Kernel != "" {
		add("kernel", readableKernel(s.Kernel, s.Values["period"]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		add(strings.ReplaceAll(name, "_", " "), strconv.FormatFloat(s.Values[name], 'g', 7, 64))
	}
	return facts
}

// ScoreName says what a layer's Score measures.
func ScoreName(s kernelnet.Summary) string {
	var how kernelnet.Judging // that of older models
	if s.HeldOut != nil {
		how = s.HeldOut[0].Judging
	}
	return ScoreOn(s, how)
}

// ScoreOn is [ScoreName] for the layers that were judged in the given way.
func ScoreOn(s kernelnet.Summary, how kernelnet.Judging) string {
	switch {
	case s.Method == kernelnet.KNetPaper:
		return "training accuracy"
	case s.Loss != "":
		return "loss explained on " + how.Describe()
	case s.Classes == nil:
		return "R² on " + how.Describe()
	}
	return "accuracy on " + how.Describe()
}

var (
	longNumber   = regexp.MustCompile(`\d+\.\d{5,}(e[-+]\d+)?`)
	scaledLeaf   = regexp.MustCompile(`ard\((\w+)\(sigma=1\), scales=\[([^]]+)\]\)`)
	periodNumber = regexp.MustCompile(`period=[^,)]+`)
)

// readableKernel rewrites a fitted kernel's exact expression for people. Numbers are rounded, and
// equal scales become one bandwidth. If the fit found a season, period is in its column's own units.
func readableKernel(expression string, period float64) string {
	if period > 0 {
		expression = periodNumber.ReplaceAllLiteralString(expression, fmt.Sprint("period=", period))
	}
	expression = longNumber.ReplaceAllStringFunc(expression, rounded)
	return scaledLeaf.ReplaceAllStringFunc(expression, func(ard string) string {
		parts := scaledLeaf.FindStringSubmatch(ard)
		if scales := slices.Compact(strings.Split(parts[2], ", ")); len(scales) == 1 {
			return fmt.Sprintf("%s(sigma=%s)", parts[1], scales[0])
		}
		return ard
	})
}

func rounded(number string) string {
	v, _ := strconv.ParseFloat(number, 64) // it matched longNumber
	return strconv.FormatFloat(v, 'g', 5, 64)
}

package kernelnet

import (
	"maps"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

func readTarget(t *dataset.Table, o *Options) (*dataset.Target, error) {
	task := o.Task
	switch {
	case o.Method == KNetPaper && task == dataset.Regress:
		return nil, check.Optionf("the method %s only classifies; to predict a number choose the method %s", KNetPaper, KNet)
	case o.Method == KNetPaper:
		task = dataset.Classify
	case o.Method == GP && task == dataset.Auto:
		if numbers, err := t.Target(o.Label, dataset.Regress); err == nil {
			return numbers, nil
		}
	}
	target, err := t.Target(o.Label, task)
	if c, _ := t.Column(o.Label); err != nil && o.Loss != "" && task == dataset.Regress && onlyWords(c) {
		return nil, check.Inputf("the loss %s needs a number, and the label %s holds words; choose another label, or leave out %s and what goes with it",
			o.Loss, check.Column(c.Name), check.Option("Loss"))
	}
	if err != nil || len(target.Classes) != 1 {
		return target, err
	}
	if o.Method == Ridge && task == dataset.Auto {
		if constant, err := t.Target(o.Label, dataset.Regress); err == nil {
			return constant, nil
		}
	}
	return nil, check.Inputf("the label %s has only one class, %s; classification needs at least two, "+
		"so add rows of another or choose another label",
		check.Column(target.Name), cell.Quote(target.Classes[0]))
}

func onlyWords(c dataset.Column) bool {
	return c.Texts != nil && !slices.ContainsFunc(c.Numbers, func(v float64) bool { return !math.IsNaN(v) })
}

func classWeights(target *dataset.Target, o *Options) (map[string]float64, error) {
	if target.Task == dataset.Regress && (o.Balanced || o.Probability || len(o.ClassWeights) > 0) {
		return nil, check.Optionf("class weights and probabilities need classes, but the label %s is a number to predict; "+
			"leave them out",
			check.Column(target.Name))
	}
	weights := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		class, err := findClass(target.Classes, name, "ClassWeights")
		if err != nil {
			return nil, err
		}
		weight := o.ClassWeights[name]
		if !(weight > 0) || math.IsInf(weight, 0) {
			return nil, check.Optionf("the class %s has the weight %v; give a number above 0", cell.Quote(name), weight)
		}
		weights[target.Classes[class]] = weight
	}
	return weights, nil
}

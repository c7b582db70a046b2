package bridge

import (
	"encoding/json"
	"reflect"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

// parameters are an estimator's, under their Python names.
type parameters map[string]json.RawMessage

// options returns the options that the parameters stand for.
func (p parameters) options() (*kernelnet.Options, error) {
	options := new(kernelnet.Options)
	for _, o := range option.Table {
		given, field := p[o.Parameter()], o.In(options)
		if o.ByHand || given == nil || string(given) == "null" {
			continue
		}
		if json.Unmarshal(given, field.Addr().Interface()) != nil {
			want := typeNames[field.Kind()]
			if field.Type() == reflect.TypeFor[[]float64]() {
				want = "a number or a list of numbers"
			}
			return nil, check.Optionf("%s must be %s", o.Parameter(), want)
		}
		if o.Opposite {
			field.SetBool(!field.Bool())
		}
	}
	return options, nil
}

// parametersOf returns the parameters with which an estimator would fit m again. Columns are
// spelled as among the features, and the label and other strangers to those are left out.
func parametersOf(m *kernelnet.Model, features []string) map[string]any {
	options, byName := m.Options(), cell.IndexNames(features)
	spelled := func(names ...string) (known []string) {
		for _, name := range names {
			if j, ok := byName.Find(name); ok {
				known = append(known, features[j])
			} else if name == kernelnet.None {
				known = append(known, name)
			}
		}
		return known
	}
	p := map[string]any{"random_state": options.Seed}
	for _, o := range option.Table {
		switch field := o.In(options); {
		case o.ByHand || !o.Given(options):
		case o.Opposite:
			p[o.Parameter()] = false
		case !o.Columns:
			p[o.Parameter()] = field.Interface()
		case field.Kind() == reflect.Slice:
			p[o.Parameter()] = spelled(field.Interface().([]string)...)
		case spelled(field.String()) != nil:
			p[o.Parameter()] = spelled(field.String())[0]
		}
	}
	if options.Balanced {
		p["class_weight"] = "balanced"
	} else if len(options.ClassWeights) > 0 {
		p["class_weight"] = options.ClassWeights
	}
	return p
}

package bridge

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

// parameters are options under their Python names.
type parameters map[string]json.RawMessage

// bind returns options of any kind, from the parameters and the settings.
func bind[Options any](p parameters, s *settings) (*Options, error) {
	options := new(Options)
	fields := reflect.ValueOf(options).Elem()
	for name, value := range map[string]any{"Seed": s.Seed, "MaxMemory": int64(s.MaxMemory), "Backend": s.backend()} {
		if field := fields.FieldByName(name); field.IsValid() {
			field.Set(reflect.ValueOf(value))
		}
	}
	byName := fieldsOf(fields.Type())
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if string(p[name]) == "null" || name == "sigma" && byName[name] == "" { // which is then the kernel's
			continue
		}
		field := fields.FieldByName(byName[name])
		if name == "kernel" && field.Kind() == reflect.Interface {
			continue
		}
		if json.Unmarshal(p[name], field.Addr().Interface()) != nil {
			return nil, check.Optionf("%s must be %s", name, describeType(field.Type()))
		}
		if option.Named(byName[name]).Opposite {
			field.SetBool(!field.Bool())
		}
	}
	if field := fields.FieldByName("Kernel"); field.Kind() == reflect.Interface {
		return options, p.setKernel(field)
	}
	return options, nil
}

var knownFields sync.Map // of what fieldsOf returns, by type

// fieldsOf returns the names of a struct's fields by their Python names.
func fieldsOf(t reflect.Type) map[string]string {
	if known, ok := knownFields.Load(t); ok {
		return known.(map[string]string)
	}
	byName := map[string]string{}
	for _, f := range reflect.VisibleFields(t) {
		if name := pythonName(f.Name); byName[name] == "" || !option.Named(f.Name).ByHand {
			byName[name] = f.Name
		}
	}
	knownFields.Store(t, byName)
	return byName
}

// setKernel gives a field the kernel of the parameters kernel and sigma, if either is set.
func (p parameters) setKernel(field reflect.Value) error {
	given, err := bind[struct {
		Kernel string
		Sigma  float64
	}](parameters{"kernel": orNull(p["kernel"]), "sigma": orNull(p["sigma"])}, new(settings))
	if err != nil {
		return err
	}
	kernel, err := estimator.ParseKernel(given.Kernel, given.Sigma)
	if err != nil || kernel == nil {
		return err
	}
	if !reflect.TypeOf(kernel).AssignableTo(field.Type()) {
		return check.Optionf("this needs a kernel on columns, not on %s; choose another", estimator.KindOf(kernel))
	}
	field.Set(reflect.ValueOf(kernel))
	return nil
}

func orNull(value json.RawMessage) json.RawMessage {
	if value == nil {
		return []byte("null")
	}
	return value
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
		case o.ByHand && o.Methods != "svm" || !o.Given(options): // the SVM's are parameters of classes of their own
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

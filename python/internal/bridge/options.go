package bridge

import (
	"encoding/json"

	"github.com/kernelnet/kernelnet"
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
			return nil, check.Optionf("%s must be %s", o.Parameter(), typeNames[field.Kind()])
		}
		if o.Opposite {
			field.SetBool(!field.Bool())
		}
	}
	return options, nil
}

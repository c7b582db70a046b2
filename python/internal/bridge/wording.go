package bridge

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"syscall"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

// pythonNames has the Python names of the options that are not a fit's. For those that
// Python lacks, it has what a user would turn to.
var pythonNames = map[string]string{
	"Class": "of_class", "Interval": "level", "Permutations": "n_resamples",
	"DateOrder": "the format of pandas.to_datetime", "Missing": "DataFrame.replace",
	"NotMissing": "not_missing",
}

// word gives the text of a message as a Python user should read it.
func (r *request) word(m fault.Message) string {
	return m.Reword(func(o fault.Option) string {
		switch {
		case o.Name == "Task" && o.Value == "classify":
			return "KNetClassifier"
		case o.Name == "Task" && o.Value == "regress":
			return "KNetRegressor"
		case (o.Name == "Ignore" || o.Name == "Columns") && (r.Operation == "hsic" || r.Operation == "mmd"):
			return "a selection from the frame"
		}
		name := cmp.Or(pythonNames[o.Name], option.Named(o.Name).Parameter())
		if o.Value != "" {
			return name + "='" + o.Value + "'"
		}
		return name
	})
}

// describe returns the JSON of the exception that stands for err.
func (r *request) describe(err error) []byte {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	_, hasKind := errors.AsType[*fault.Error](err)
	exception := "RuntimeError"
	switch {
	case errors.Is(err, fault.ErrMemory):
		exception = "MemoryError"
	case hasKind:
		exception = "ValueError"
	case fromSystem || r.Operation == "save" && !errors.Is(err, errPanic):
		exception = "OSError"
	}
	text, _ := json.Marshal(map[string]any{ // texts and a whole number cannot fail
		"exception": exception, "errno": int(errno), "message": r.word(check.MessageOf(err)),
	})
	return text
}

var typeNames = map[reflect.Kind]string{
	reflect.Bool: "True or False", reflect.Int: "a whole number", reflect.Uint64: "a whole number from 0",
	reflect.Float64: "a number", reflect.String: "a string", reflect.Int64: "a number of bytes or a size such as '2GiB'",
	reflect.Slice: "a list of strings",
}

// wrongType rewords the error of a setting that could not be decoded.
func wrongType(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	return check.Optionf("%s must be %s", strings.ToLower(name), typeNames[wrong.Type.Kind()])
}

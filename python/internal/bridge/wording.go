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
	"github.com/kernelnet/kernelnet/internal/report"
)

// pythonNames has the Python names that do not follow from an option's own. For those that
// Python lacks, it has what a user would turn to.
var pythonNames = map[string]string{
	"Class": "of_class", "Interval": "level", "Permutations": "n_resamples", "Components": "n_components",
	"Clusters": "n_clusters", "Starts": "n_init", "Folds": "cv", "Landmarks": "n_landmarks",
	"DateOrder": "the format of pandas.to_datetime", "Missing": "DataFrame.replace",
}

func pythonName(name string) string { return cmp.Or(pythonNames[name], option.Named(name).Parameter()) }

// wording spells options as a Python user gives them.
func (r *request) wording() report.Wording {
	return func(o fault.Option) string {
		switch {
		case o.Name == "Task" && o.Value == "classify":
			return "KNetClassifier"
		case o.Name == "Task" && o.Value == "regress":
			return "KNetRegressor"
		case (o.Name == "Ignore" || o.Name == "Columns") && (r.Operation == "hsic" || r.Operation == "mmd"):
			return "a selection from the frame"
		case o.Name == "Threshold" || o.Value == "":
			return pythonName(o.Name)
		}
		return pythonName(o.Name) + "='" + o.Value + "'"
	}
}

// exception is what Python is to raise.
type exception struct {
	Kind    string `json:"kind"`
	Errno   int    `json:"errno"`
	Message string `json:"message"`
}

// describe returns the exception that stands for err.
func (r *request) describe(err error) *exception {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	_, hasKind := errors.AsType[*fault.Error](err)
	kind := "RuntimeError"
	switch {
	case errors.Is(err, fault.ErrMemory):
		kind = "MemoryError"
	case hasKind:
		kind = "ValueError"
	case fromSystem || (r.Operation == "save" || r.Operation == "export") && !errors.Is(err, errPanic):
		kind = "OSError"
	}
	return &exception{kind, int(errno), check.MessageOf(err).Reword(r.wording())}
}

var typeNames = map[reflect.Kind]string{
	reflect.Bool: "True or False", reflect.Int: "a whole number", reflect.Uint64: "a whole number from 0",
	reflect.Float64: "a number", reflect.String: "a string", reflect.Int64: "a number of bytes or a size such as '2GiB'",
}

func describeType(t reflect.Type) string {
	if t.Kind() == reflect.Slice {
		return "a list, of which each is " + describeType(t.Elem())
	}
	return cmp.Or(typeNames[t.Kind()], "as its documentation shows")
}

// wrongType rewords the error of a setting that could not be decoded.
func wrongType(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	return check.Optionf("%s must be %s", strings.ToLower(name), describeType(wrong.Type))
}

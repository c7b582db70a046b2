package option_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

func TestEveryOptionHasOneRow(t *testing.T) {
	var fields, rows []string
	for field := range reflect.TypeFor[kernelnet.Options]().Fields() {
		if field.IsExported() {
			fields = append(fields, field.Name)
		}
	}
	for _, o := range option.Table {
		rows = append(rows, o.Name)
	}
	slices.Sort(fields)
	if slices.Sort(rows); !slices.Equal(fields, rows) {
		t.Errorf("Options has the fields\n%v, and the table the rows\n%v", fields, rows)
	}
}

func TestCheck(t *testing.T) {
	for want, o := range map[string]kernelnet.Options{
		`the loss "hinge" is unknown; choose squared, logistic, poisson, gamma, tweedie, huber or quantile`: {Loss: "hinge"},
		"Options.C does not apply to the method ridge; leave it out, or choose the method svm":              {C: 1},
	} {
		if err := option.Check(&o, "ridge"); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := option.Check(&kernelnet.Options{Lambda: 1, ClassWeights: map[string]float64{}}, "ridge"); err != nil {
		t.Error(err)
	}
}

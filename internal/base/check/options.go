package check

import (
	"cmp"
	"reflect"
)

// Options applies [NonNegative] to each exported number in the struct that opts
// points to. It returns a copy of the struct, or a zero one if opts is nil.
func Options[T any](opts *T) (*T, error) {
	o := *cmp.Or(opts, new(T))
	var err error
	for field, v := range reflect.ValueOf(o).Fields() {
		if field.IsExported() && v.CanInt() {
			err = cmp.Or(err, NonNegative(Option(field.Name), v.Int()))
		} else if field.IsExported() && v.CanFloat() {
			err = cmp.Or(err, NonNegative(Option(field.Name), v.Float()))
		}
	}
	return &o, err
}

package dataset

import (
	"reflect"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/record"
)

// FromStructs copies structs, or pointers to them, into a table with a column for each exported field.
//
// The first name in a field's tags knet, db and json is its column's, and "-" leaves it out.
// The tag `knet:"zip,category"` makes numbers categories. The fields of an embedded struct are
// columns under their own names, and those of any other under names such as "Address.City".
//
// A field may be a number, a bool, a string, a []byte, a [time.Time], a [time.Duration] (in seconds),
// a [database/sql/driver.Valuer] or an [encoding.TextMarshaler]; a type that is defined as one of those;
// or a pointer, an interface or an sql.Null that holds one. Nil, NULL, NaN, "" and the zero time are
// missing. NA is a word. An integer keeps all its digits, so a long one can be a code.
func FromStructs[T any](rows []T) (*Table, error) {
	fields, err := record.Fields(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	var names, categories []string
	for _, f := range fields {
		if names = append(names, f.Name); f.Category {
			categories = append(categories, f.Name)
		}
	}
	columns, all := newTypedColumns(names, len(rows)), reflect.ValueOf(rows)
	for i := range rows {
		row := reflect.Indirect(all.Index(i))
		if !row.IsValid() {
			return nil, check.Inputf("%s is a nil pointer; leave it out", fault.Place{Row: i + 1})
		}
		for j := range fields {
			if err := columns[j].add(fields[j].Read(row)); err != nil {
				return nil, columns[j].refusal(fault.Place{Row: i + 1}, err, "mend that, or leave the field out with the tag `knet:\"-\"`")
			}
		}
	}
	r := withMarksAsWords(columns)
	r.Categories = categories
	return r.tableOf(columns)
}

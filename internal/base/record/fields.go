package record

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// A Field is a field of a struct, at any depth, that is a column.
type Field struct {
	Name     string // of the column
	Category bool   // by its tag

	field reflect.StructField // with its Index from the outermost struct
	read  reader
}

// Read returns the field's cell in a struct. Behind a nil pointer it is missing.
func (f *Field) Read(row reflect.Value) (Cell, error) {
	if f.read == nil {
		return missing, fmt.Errorf("the field %s is a %s, which is not a number, a text or a time", f.field.Name, f.field.Type)
	}
	v, err := row.FieldByIndexErr(f.field.Index)
	if err != nil {
		return missing, nil
	}
	return f.read(v)
}

var fieldsByType sync.Map

// Fields returns the columns of a struct type, or of a pointer to one. They must not be changed.
func Fields(t reflect.Type) ([]Field, error) {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]Field), nil
	}
	if pointee(t).Kind() != reflect.Struct {
		return nil, check.Inputf("a row is a %s; pass structs, or pointers to them", t)
	}
	all, err := walk(pointee(t), "", nil, nil)
	if err != nil {
		return nil, err
	}
	var fields []Field
	for _, f := range all {
		hidden := false // by a field that is less deeply embedded, as in Go
		for _, other := range all {
			hidden = hidden || other.Name == f.Name && len(other.field.Index) < len(f.field.Index)
		}
		if hidden {
			continue
		} else if slices.ContainsFunc(fields, func(other Field) bool { return other.Name == f.Name }) {
			return nil, check.Inputf("two fields of %s are the column %s; rename one with the tag knet", t, check.Column(f.Name))
		}
		fields = append(fields, f)
	}
	if fields == nil {
		return nil, check.Inputf("%s has no exported fields; give the columns' fields capital letters", t)
	}
	fieldsByType.Store(t, fields)
	return fields, nil
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// walk lists the columns of the struct t, which lies at index within the structs outer.
func walk(t reflect.Type, prefix string, index []int, outer []reflect.Type) (fields []Field, err error) {
	outer = append(slices.Clip(outer), t)
	for f := range t.Fields() {
		tag := cmp.Or(f.Tag.Get("knet"), f.Tag.Get("db"), f.Tag.Get("json"))
		inner := pointee(f.Type)
		isStruct := inner.Kind() == reflect.Struct && !slices.Contains(outer, inner)
		if tag == "-" || !f.IsExported() && (!f.Anonymous || !isStruct) {
			continue
		}
		name := taggedName(f.Tag)
		_, option, _ := strings.Cut(f.Tag.Get("knet"), ",")
		if option != "" && option != "category" {
			return nil, check.Inputf("the tag of the field %s of %s has the option %q; the only one is category", f.Name, t, option)
		}
		f.Index = slices.Concat(index, f.Index)
		column := Field{prefix + cmp.Or(name, f.Name), option != "", f, readerOf(f.Type)}
		// An embedded struct may have the methods of a cell only because it embeds one in turn.
		isRow := f.Anonymous && name == "" && isStruct && (!f.IsExported() || embedsAmongOthers(inner))
		if !isRow && f.IsExported() && (column.read != nil || !isStruct) {
			fields = append(fields, column)
			continue
		}
		within := column.Name + "."
		if f.Anonymous && name == "" {
			within = prefix
		}
		more, err := walk(inner, within, f.Index, outer)
		if err != nil {
			return nil, err
		}
		fields = append(fields, more...)
	}
	return fields, nil
}

// taggedName returns the first name that the tags give, since one may hold only options.
func taggedName(tags reflect.StructTag) string {
	for _, key := range []string{"knet", "db", "json"} {
		if name, _, _ := strings.Cut(tags.Get(key), ","); name != "" && tags.Get(key) != "-" {
			return name
		}
	}
	return ""
}

func embedsAmongOthers(t reflect.Type) bool {
	return t.NumField() > 1 && slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Anonymous })
}

// Map returns a record by its columns' names. The record is a map[string]any, a map[string]string,
// a struct or a pointer to one. A field that cannot be read becomes its error, since it may not be needed.
func Map(record any) (map[string]any, error) {
	switch record := record.(type) {
	case map[string]any:
		return record, nil
	case map[string]string:
		values := make(map[string]any, len(record))
		for name, text := range record {
			values[name] = text
		}
		return values, nil
	}
	row := reflect.Indirect(reflect.ValueOf(record))
	if row.Kind() != reflect.Struct {
		return nil, check.Inputf("the record is a %T that holds no row; pass a map[string]string, the map[string]any of a JSON object, or a struct", record)
	}
	fields, err := Fields(row.Type())
	values := make(map[string]any, len(fields))
	for _, f := range fields {
		switch c, err := f.Read(row); {
		case err != nil:
			values[f.Name] = unreadable{err}
		case math.IsNaN(c.Number):
			values[f.Name] = c.Text
		default:
			values[f.Name] = c.Number
		}
	}
	return values, err
}

// unreadable stands in a [Map] for a field that is not a cell.
type unreadable struct{ cause error }

// Package option is the table of a fit's options. The library's checks, the flags of
// knet fit and knet cv, and the parameters of the Python estimators all come from it.
package option

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Headings under which a command's help lists its flags.
const (
	Method  = "Method"
	Kernel  = "Kernel"
	Columns = "Columns"
)

// An Option describes a field of kernelnet.Options, whose type is that of its flag
// and of its Python parameter.
type Option struct {
	Name    string
	Methods string   // those that use it, between spaces; empty for all
	Words   []string // the values that it takes, if they are few
	Default string   // the word that stands for the zero value, if one does
	Columns bool     // it names columns, which Python may give by position

	Section string // the heading of its flag; empty if fit and cv do not share one
	Alias   string // the flag and the Python parameter, if they do not follow from Name
	Help    string // a word between backquotes stands for the flag's value

	Python   string // the parameter, if it is not Name in snake case
	Opposite bool   // the parameter is true when the field is false
	ByHand   bool   // the Python package sets it in its own way, or not at all
}

// Named returns the row of an option. One that the table lacks has only its name.
func Named(name string) Option {
	if i := slices.IndexFunc(Table, func(o Option) bool { return o.Name == name }); i >= 0 {
		return Table[i]
	}
	return Option{Name: name}
}

// Flag returns the name of o's flag, without the leading hyphens.
func (o Option) Flag() string { return cmp.Or(o.Alias, lowerCase(o.Name, '-')) }

// Parameter returns o's name in Python.
func (o Option) Parameter() string { return cmp.Or(o.Python, o.Alias, lowerCase(o.Name, '_')) }

// lowerCase puts a separator between the words of a Go name. A lone letter is a symbol, and stays.
func lowerCase(name string, separator rune) string {
	if len(name) == 1 {
		return name
	}
	spelled := make([]rune, 0, 32)
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			spelled = append(spelled, separator)
		}
		spelled = append(spelled, unicode.ToLower(r))
	}
	return string(spelled)
}

// Usage returns o's help, after the methods that use it.
func (o Option) Usage() string {
	if o.Methods == "" {
		return o.Help
	}
	return strings.ReplaceAll(o.Methods, " ", ", ") + ": " + o.Help
}

// In returns o's field in the struct that options points to.
func (o Option) In(options any) reflect.Value {
	type key struct {
		reflect.Type
		name string
	}
	fields := reflect.ValueOf(options).Elem()
	index, ok := fieldIndices.Load(key{fields.Type(), o.Name})
	if !ok {
		field, _ := fields.Type().FieldByName(o.Name)
		index, _ = fieldIndices.LoadOrStore(key{fields.Type(), o.Name}, field.Index)
	}
	return fields.FieldByIndex(index.([]int))
}

// fieldIndices remembers searches by name, which for all the options take as long as a small fit.
var fieldIndices sync.Map

// Given reports whether o is set in the struct that options points to.
func (o Option) Given(options any) bool {
	v := o.In(options)
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() > 0
	}
	return !v.IsZero()
}

// Check refuses an option that is not one of its words, or that the method does not use.
func Check(options any, method string) error {
	for _, o := range Table {
		v, methods := o.In(options), strings.Fields(o.Methods)
		switch {
		case !o.Given(options):
		case o.Words != nil && v.Kind() == reflect.String && !slices.Contains(o.Words, v.String()):
			last := len(o.Words) - 1
			return check.Optionf("the %s %q is unknown; choose %s or %s",
				o.Flag(), v.String(), strings.Join(o.Words[:last], ", "), o.Words[last])
		case len(methods) > 0 && !slices.Contains(methods, method):
			return check.Optionf("%s does not apply to the method %s; leave it out, or choose the method %s",
				check.Option(o.Name), method, methods[0])
		}
	}
	return nil
}

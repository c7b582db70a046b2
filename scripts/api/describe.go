package main

import (
	"fmt"
	"go/types"
	"strings"
)

// description lists a package's promises. It leaves out what a user's program
// cannot depend on, such as the names of parameters.
type description struct {
	pkg   *types.Package
	lines []string
}

func describe(pkg *types.Package) []string {
	d := &description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			d.addObject(object)
		}
	}
	return d.lines
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, d.pkg.Name()+": "+fmt.Sprintf(format, args...))
}

func (d *description) addObject(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		d.add("const %s %s = %s", object.Name(), d.format(object.Type()), object.Val().ExactString())
	case *types.Var:
		d.add("var %s %s", object.Name(), d.format(object.Type()))
	case *types.Func:
		d.add("func %s%s", object.Name(), d.signature(object.Signature()))
	case *types.TypeName:
		d.addType(object.Name(), types.Unalias(object.Type()))
	}
}

func (d *description) addType(name string, t types.Type) {
	declared := name
	if named, ok := t.(*types.Named); ok {
		declared += d.typeParams(named.TypeParams())
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", declared)
		d.addFields(name, underlying)
	case *types.Interface:
		// One line, since a new method breaks users' implementations.
		var methods []string
		for m := range underlying.Methods() {
			methods = append(methods, m.Name()+d.signature(m.Signature()))
		}
		d.add("type %s interface { %s }", declared, strings.Join(methods, "; "))
		return
	default:
		d.add("type %s %s", declared, d.format(underlying))
	}
	onValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m := selection.Obj().(*types.Func); m.Exported() {
			receiver := name
			if onValue.Lookup(nil, m.Name()) == nil {
				receiver = "*" + name
			}
			d.add("method (%s) %s%s", receiver, m.Name(), d.signature(m.Signature()))
		}
	}
}

func (d *description) addFields(name string, s *types.Struct) {
	for field := range s.Fields() {
		if field.Exported() {
			d.add("field %s.%s %s", name, field.Name(), d.format(field.Type()))
		} else if promoted, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			d.addFields(name, promoted)
		}
	}
}

func (d *description) format(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		return "func" + d.signature(s)
	}
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == d.pkg {
			return ""
		}
		return pkg.Name()
	})
}

func (d *description) signature(s *types.Signature) string {
	list := func(tuple *types.Tuple) (formatted []string) {
		for v := range tuple.Variables() {
			formatted = append(formatted, d.format(v.Type()))
		}
		return formatted
	}
	params := list(s.Params())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := d.typeParams(s.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	if results := list(s.Results()); len(results) == 1 {
		text += " " + results[0]
	} else if len(results) > 1 {
		text += " (" + strings.Join(results, ", ") + ")"
	}
	return text
}

func (d *description) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for p := range list.TypeParams() {
		params = append(params, p.Obj().Name()+" "+d.format(p.Constraint()))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

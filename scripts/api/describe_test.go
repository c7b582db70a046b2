package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

func TestDescribe(t *testing.T) {
	const source = `package p
		const Most = 3
		type Kernel[T any] interface{ Eval(a, b T) float64 }
		type base struct{ Seed uint64 }
		type Model struct { base; Width int; hidden int }
		func (m *Model) Predict(rows ...float64) (y float64, err error) { return }
		func (m Model) private() {}
		func unexported() {}`
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"p: type Kernel[T any] interface { Eval(T, T) float64 }",
		"p: type Model struct",
		"p: field Model.Seed uint64",
		"p: field Model.Width int",
		"p: method (*Model) Predict(...float64) (float64, error)",
		"p: const Most untyped int = 3",
	}
	if got := describe(pkg); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

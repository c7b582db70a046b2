// Package record reads Go's own values as the cells of a table, and structs as its rows.
package record

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// A Cell is a number, or else a text. With NaN and no text it is missing.
type Cell struct {
	Number float64
	Text   string
}

var missing = Text("")

// Text returns the cell of a text.
func Text(s string) Cell { return Cell{math.NaN(), s} }

// Numeral returns the cell of a text that a program wrote for a value of any type. If that is
// a number, its point is a decimal point. Codes such as 007, and long ones, keep their digits.
func Numeral(s string) Cell {
	x, ok := cell.Number(s)
	digits := strings.TrimPrefix(s, "-")
	if !ok || len(digits) > 1 && cell.AllDigits(digits) && (digits[0] == '0' || math.Abs(x) >= 1<<53) {
		return Text(s)
	}
	return Cell{Number: x}
}

// CellOf reads a value of any of the types that dataset.FromStructs lists.
func CellOf(value any) (Cell, error) {
	switch value := value.(type) {
	case nil:
		return missing, nil
	case float64:
		return Cell{Number: value}, nil
	case int64:
		return integer(value), nil
	case string:
		return Text(value), nil
	case unreadable:
		return missing, value.cause
	}
	v := reflect.ValueOf(value)
	if read := readerOf(v.Type()); read != nil {
		return read(v)
	}
	return missing, fmt.Errorf("a %T is not a number, a text or a time", value)
}

type reader func(reflect.Value) (Cell, error)

var readers sync.Map // by type

// readerOf returns nil for a type that is not one cell.
func readerOf(t reflect.Type) reader {
	read, ok := readers.Load(t)
	if !ok {
		read, _ = readers.LoadOrStore(t, newReader(t))
	}
	return read.(reader)
}

var timeType = reflect.TypeFor[time.Time]()

func newReader(t reflect.Type) reader {
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		return func(v reflect.Value) (Cell, error) { return CellOf(v.Interface()) }
	case kind == reflect.Pointer && t.Elem() != t:
		return optional(t.Elem(), func(v reflect.Value) (reflect.Value, bool) { return v.Elem(), !v.IsNil() })
	case kind == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null"):
		// Its method Value would lose the type of what it holds.
		return optional(t.Field(0).Type, func(v reflect.Value) (reflect.Value, bool) { return v.Field(0), v.Field(1).Bool() })
	case kind == reflect.Struct && t.ConvertibleTo(timeType):
		return func(v reflect.Value) (Cell, error) {
			at, _ := reflect.TypeAssert[time.Time](v.Convert(timeType))
			if at.IsZero() { // in any zone
				return missing, nil
			}
			return Text(at.Format(time.RFC3339Nano)), nil
		}
	case t == reflect.TypeFor[time.Duration]():
		return func(v reflect.Value) (Cell, error) { return Cell{Number: time.Duration(v.Int()).Seconds()}, nil }
	case t == reflect.TypeFor[json.Number]():
		return func(v reflect.Value) (Cell, error) { return Numeral(v.String()), nil }
	case t == reflect.TypeFor[[]byte](), t == reflect.TypeFor[sql.RawBytes]():
		return func(v reflect.Value) (Cell, error) { return Text(string(v.Bytes())), nil }
	case reflect.PointerTo(t).Implements(reflect.TypeFor[driver.Valuer]()):
		return readValuer
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return func(v reflect.Value) (Cell, error) {
			text, err := address(v).(encoding.TextMarshaler).MarshalText()
			return written(string(text)), err
		}
	}
	return readerOfKind(reflect.Zero(t))
}

func readerOfKind(zero reflect.Value) reader {
	switch {
	case zero.Kind() == reflect.String:
		return func(v reflect.Value) (Cell, error) { return Text(v.String()), nil }
	case zero.Kind() == reflect.Bool:
		return func(v reflect.Value) (Cell, error) { return Text(strconv.FormatBool(v.Bool())), nil }
	case zero.Kind() == reflect.Float32: // as it was typed, so that its 0.1 is that of a file
		return func(v reflect.Value) (Cell, error) { return Cell{Number: cell.AsWritten(float32(v.Float()))}, nil }
	case zero.CanFloat():
		return func(v reflect.Value) (Cell, error) { return Cell{Number: v.Float()}, nil }
	case zero.CanInt():
		return func(v reflect.Value) (Cell, error) { return integer(v.Int()), nil }
	case zero.CanUint():
		return func(v reflect.Value) (Cell, error) { return integer(v.Uint()), nil }
	}
	return nil
}

// optional reads a type that may hold a value of the type inner.
func optional(inner reflect.Type, open func(reflect.Value) (_ reflect.Value, present bool)) reader {
	read := readerOf(inner)
	if read == nil {
		return nil
	}
	return func(v reflect.Value) (Cell, error) {
		if v, present := open(v); present {
			return read(v)
		}
		return missing, nil
	}
}

func readValuer(v reflect.Value) (Cell, error) {
	value, err := address(v).(driver.Valuer).Value()
	if err != nil {
		return missing, err
	} else if reflect.TypeOf(value) == v.Type() {
		return missing, fmt.Errorf("the method Value of %T returns its own type", value)
	}
	c, err := CellOf(value)
	if c.Text != "" {
		c = Numeral(c.Text)
	}
	return c, err
}

// address returns a pointer to v or to a copy, which has the methods of both kinds of receiver.
func address(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.Interface()
}

// written is Numeral, for which the zero time is missing.
func written(s string) Cell {
	if s == "0001-01-01T00:00:00Z" {
		return missing
	}
	return Numeral(s)
}

// integer keeps the digits of one that a float64 would round.
func integer[T int64 | uint64](n T) Cell {
	if x := float64(n); math.Abs(x) < 1<<53 {
		return Cell{Number: x}
	}
	return Text(fmt.Sprint(n))
}

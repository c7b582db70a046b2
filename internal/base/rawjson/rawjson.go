// Package rawjson cuts valid JSON into its parts without decoding them. That is several
// times as fast as a json.Decoder, and keeps repeated keys and the spelling of numbers.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
)

// A Value is one valid JSON value as it is written, without the space around it.
type Value []byte

// Parse checks that text is one value. It also takes the NaN that Python writes, as
// null, and its infinities, as numbers that overflow.
func Parse(text []byte) (Value, error) {
	if !isValid(text, nil) {
		if text = fromPython(text); !isValid(text, nil) {
			return nil, json.Unmarshal(text, new(any)) // for its account of the fault
		}
	}
	return bytes.TrimSpace(text), nil
}

func fromPython(text []byte) []byte {
	mended, quoted := make([]byte, 0, len(text)), false
	for len(text) > 0 {
		n, with := 1, text[:1]
		switch c := text[0]; {
		case c == '\\' && len(text) > 1:
			n, with = 2, text[:2]
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == 'N' && bytes.HasPrefix(text, []byte("NaN")):
			n, with = len("NaN"), []byte("null")
		case c == 'I' && bytes.HasPrefix(text, []byte("Infinity")):
			n, with = len("Infinity"), []byte("1e999")
		}
		mended, text = append(mended, with...), text[n:]
	}
	return mended
}

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return len(v) > 0 && v[0] == '{' }

// IsList reports whether v is an array.
func (v Value) IsList() bool { return len(v) > 0 && v[0] == '[' }

// Walk gives visit the keys and values of text in order, and checks it on the way. It reports
// whether text is one valid object and visit accepted all of it.
func Walk(text []byte, visit func(key, value Value) bool) bool {
	return Value(text[skipSpace(text, 0):]).IsObject() && isValid(text, visit)
}

// Members yields the keys and values of v in order, if it is an object.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		Walk(v, func(key, value Value) bool { return yield(key.Unquote(), value) })
	}
}

// Elements yields those of v in order, if it is an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.IsList() {
			scan(v, 0, 0, func(_, value Value) bool { return yield(value) })
		}
	}
}

// Unquote returns the text of v, which must be a string.
func (v Value) Unquote() string { return string(v.Text()) }

// Text is like [Value.Unquote], but shares the bytes of v if it has no escapes.
func (v Value) Text() []byte {
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	var text string
	_ = json.Unmarshal(v, &text) // v is valid
	return []byte(text)
}

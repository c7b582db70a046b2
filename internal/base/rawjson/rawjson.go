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
	if !json.Valid(text) {
		if text = fromPython(text); !json.Valid(text) {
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

// Members yields the keys and values of v in order, if it is an object.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsObject() {
			return
		}
		for rest := v[1:]; hasMore(rest); {
			var key, value Value
			key, rest = cut(rest)
			if value, rest = cut(rest); !yield(key.Unquote(), value) {
				return
			}
		}
	}
}

// Elements yields those of v in order, if it is an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.IsList() {
			return
		}
		for rest := v[1:]; hasMore(rest); {
			var value Value
			if value, rest = cut(rest); !yield(value) {
				return
			}
		}
	}
}

// Unquote returns the text of v, which must be a string.
func (v Value) Unquote() string {
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	var text string
	_ = json.Unmarshal(v, &text) // v is valid
	return text
}

// hasMore reports whether more is left than the closing bracket.
func hasMore(rest []byte) bool { return len(bytes.TrimSpace(rest)) > 1 }

// cut cuts a key or a value, and the mark after it, from inside an object or an array.
func cut(text []byte) (value Value, rest []byte) {
	depth, quoted := 0, false
	for i := 0; ; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && (c == ':' || c == ',' || c == '}' || c == ']'):
			return bytes.TrimSpace(text[:i]), text[i+1:]
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
}

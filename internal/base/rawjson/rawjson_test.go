package rawjson

import (
	"encoding/json"
	"reflect"
	"testing"
)

// decode rebuilds a value from its parts.
func decode(v Value) (decoded any) {
	switch {
	case v.IsObject():
		object := map[string]any{}
		for key, inner := range v.Members() {
			object[key] = decode(inner)
		}
		return object
	case v.IsList():
		list := []any{}
		for inner := range v.Elements() {
			list = append(list, decode(inner))
		}
		return list
	}
	_ = json.Unmarshal(v, &decoded)
	return decoded
}

func TestPartsAgreeWithEncodingJSON(t *testing.T) {
	for _, text := range []string{
		`{}`, ` [ ] `, `[1]`, `[[],{}]`, "{ \"a\" :\n1 , \"b\":[ 2,{\"c\":null} ] }\r\n",
		`["]", "\\", "\",", {"}:\u0041":"NaN"}]`,
	} {
		var want any
		v, err := Parse([]byte(text))
		if err != nil || json.Unmarshal([]byte(text), &want) != nil || !reflect.DeepEqual(decode(v), want) {
			t.Errorf("%s gave %v, %v", text, decode(v), err)
		}
	}
}

func TestParse(t *testing.T) {
	v, err := Parse([]byte(`[NaN, "\"NaN", -Infinity]`))
	if want := `[null, "\"NaN", -1e999]`; err != nil || string(v) != want {
		t.Errorf("got %s, %v; want %s", v, err, want)
	}
	for _, text := range []string{``, `{`, `{} {}`, `[1,]`, `"\`, `[nan]`} {
		if v, err := Parse([]byte(text)); err == nil {
			t.Errorf("%s was read as %s", text, v)
		}
	}
}

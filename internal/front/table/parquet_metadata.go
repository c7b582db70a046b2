package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// pandasIndex returns the names of the columns that pandas wrote from a table's
// index. An index that it only described has an object in place of a name.
func pandasIndex(file *parquet.File) []any {
	var pandas struct {
		Index []any `json:"index_columns"`
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &pandas) // without it there is no index
	return pandas.Index
}

// arrowDurations returns the ticks in a second of each column of durations. Parquet
// has no such type, so Arrow keeps the unit in a copy of its own schema.
func arrowDurations(file *parquet.File) map[string]float64 {
	// From Arrow's Message.fbs and Schema.fbs, where field n has the offset 4 + 2n.
	const (
		messageHeader, schemaFields             = 8, 6
		fieldName, fieldTypeKind, fieldType     = 4, 8, 10
		durationKind, durationUnit, millisecond = 18, 4, 1
	)
	text, _ := file.Lookup("ARROW:schema")
	data, err := base64.StdEncoding.DecodeString(text)
	if data = bytes.TrimPrefix(data, []byte("\xff\xff\xff\xff")); err != nil || len(data) < 8 {
		return nil
	}
	// A damaged schema panics, as the Parquet library does, and [reader.rescue] reports it.
	data = data[4:] // past the length
	message, schema := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, flatbuffers.Table{}
	message.Union(&schema, slot(message, messageHeader))
	fields, perSecond := slot(schema, schemaFields), map[string]float64{}
	for i := range flatbuffers.UOffsetT(schema.VectorLen(fields)) {
		field, kind := flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}, flatbuffers.Table{}
		if field.GetByteSlot(fieldTypeKind, 0) == durationKind {
			field.Union(&kind, slot(field, fieldType))
			perSecond[field.String(field.Pos+slot(field, fieldName))] = math.Pow10(3 * int(kind.GetInt16Slot(durationUnit, millisecond)))
		}
	}
	return perSecond
}

// slot returns where a table keeps a field, or 0 if it has its default.
func slot(t flatbuffers.Table, field flatbuffers.VOffsetT) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(field))
}

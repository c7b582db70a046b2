package table

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"math"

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
	// From Arrow's Message.fbs and Schema.fbs.
	const (
		messageHeader, schemaFields             = 2, 1
		fieldName, fieldTypeKind, fieldType     = 0, 2, 3
		durationKind, durationUnit, millisecond = 18, 0, 1
	)
	text, _ := file.Lookup("ARROW:schema")
	data, err := base64.StdEncoding.DecodeString(text)
	if data = bytes.TrimPrefix(data, []byte("\xff\xff\xff\xff")); err != nil || len(data) < 8 {
		return nil
	}
	buf := flatBuffer(data[4:]) // past the length
	schema := buf.follow(buf.field(buf.follow(0), messageHeader))
	fields := buf.follow(buf.field(schema, schemaFields))
	perSecond := map[string]float64{}
	for i := range buf.int32(fields) {
		field := buf.follow(fields + 4 + 4*i)
		if kind := buf.field(field, fieldTypeKind); kind == 0 || buf[kind] != durationKind {
			continue
		}
		unit := millisecond
		if at := buf.field(buf.follow(buf.field(field, fieldType)), durationUnit); at != 0 {
			unit = int(buf[at])
		}
		name := buf.follow(buf.field(field, fieldName))
		perSecond[string(buf[name+4:][:buf.int32(name)])] = math.Pow10(3 * unit)
	}
	return perSecond
}

// flatBuffer reads FlatBuffers by position. A damaged one panics, as the library
// does on other damage, and [reader.rescue] reports it.
type flatBuffer []byte

func (b flatBuffer) int32(at int) int  { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
func (b flatBuffer) follow(at int) int { return at + b.int32(at) }

// field returns the position of a table's field, or 0 if it has its default.
func (b flatBuffer) field(table, number int) int {
	offsets := b[table-b.int32(table):]
	slot := 4 + 2*number
	if slot >= int(binary.LittleEndian.Uint16(offsets)) || binary.LittleEndian.Uint16(offsets[slot:]) == 0 {
		return 0
	}
	return table + int(binary.LittleEndian.Uint16(offsets[slot:]))
}

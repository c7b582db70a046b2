package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"strings"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// pandasFrame is what pandas says of a frame that Parquet has no type for.
type pandasFrame struct {
	// Index has the name of each column that came from the index, or describes a range.
	Index   []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Name   string `json:"field_name"`
		Pandas string `json:"pandas_type"`
		NumPy  string `json:"numpy_type"`
	} `json:"columns"`
}

// rangeIndex is an index that counts the rows.
type rangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// pandasOf returns the names of a frame's index, the range that it is if it has a
// name, its categorical columns, and the frequency of each column of periods.
func pandasOf(file *parquet.File) (index []string, counts *rangeIndex, categories []string, periods map[string]string) {
	var frame pandasFrame
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &frame) // another writer says nothing
	for _, raw := range frame.Index {
		var name string
		var r rangeIndex
		if json.Unmarshal(raw, &name) == nil {
			index = append(index, name)
		} else if json.Unmarshal(raw, &r) == nil && r.Name != "" && r.Step != 0 {
			counts = &r
		}
	}
	periods = map[string]string{}
	for _, c := range frame.Columns {
		if frequency, ok := strings.CutPrefix(c.NumPy, "period["); ok {
			periods[c.Name] = strings.TrimLeft(strings.TrimSuffix(frequency, "]"), "0123456789")
		} else if c.Pandas == "categorical" {
			categories = append(categories, cell.Clean(c.Name))
		}
	}
	return index, counts, categories, periods
}

// arrowTypes returns the ticks in a second of each column of durations, and the zone of each
// column of timestamps. Parquet keeps neither, so Arrow adds a copy of its own schema.
func arrowTypes(file *parquet.File) (perSecond map[string]float64, zones map[string]string) {
	// From Arrow's Message.fbs and Schema.fbs, where field n has the offset 4 + 2n.
	const (
		messageHeader, schemaFields             = 8, 6
		fieldName, fieldTypeKind, fieldType     = 4, 8, 10
		durationKind, durationUnit, millisecond = 18, 4, 1
		timestampKind, timestampZone            = 10, 6
	)
	text, _ := file.Lookup("ARROW:schema")
	data, err := base64.StdEncoding.DecodeString(text)
	if data = bytes.TrimPrefix(data, []byte("\xff\xff\xff\xff")); err != nil || len(data) < 8 {
		return nil, nil
	}
	// A damaged schema panics, as the Parquet library does, and [rescue] reports it.
	data = data[4:] // past the length
	message, schema := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, flatbuffers.Table{}
	message.Union(&schema, slot(message, messageHeader))
	fields := slot(schema, schemaFields)
	perSecond, zones = map[string]float64{}, map[string]string{}
	for i := range flatbuffers.UOffsetT(schema.VectorLen(fields)) {
		field, details := flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}, flatbuffers.Table{}
		kind := field.GetByteSlot(fieldTypeKind, 0)
		if kind != durationKind && kind != timestampKind {
			continue
		}
		field.Union(&details, slot(field, fieldType))
		if name := field.String(field.Pos + slot(field, fieldName)); kind == durationKind {
			perSecond[name] = math.Pow10(3 * int(details.GetInt16Slot(durationUnit, millisecond)))
		} else if zone := slot(details, timestampZone); zone != 0 {
			zones[name] = details.String(details.Pos + zone)
		}
	}
	return perSecond, zones
}

// slot returns where a table keeps a field, or 0 if it has its default.
func slot(t flatbuffers.Table, field flatbuffers.VOffsetT) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(field))
}

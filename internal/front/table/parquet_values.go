package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// set stores a value of the column in c.
func (from *parquetColumn) set(b *builder, c *column, v parquet.Value) {
	switch {
	case v.IsNull():
		b.setNumber(c, math.NaN())
	case from.perSecond != 0:
		b.setNumber(c, float64(integer(v))/from.perSecond)
	case from.period != nil:
		b.setCode(c, []byte(from.period(integer(v))))
	default:
		from.setLogical(b, c, v)
	}
}

func (from *parquetColumn) setLogical(b *builder, c *column, v parquet.Value) {
	switch logical := from.logical.(type) {
	case *meta.DecimalType:
		if digits := unscaled(v); logical.Scale == 0 {
			b.setText(c, digits.Append(nil, 10), 0)
		} else if digits.BitLen() <= 53 && logical.Scale > 0 && logical.Scale <= 22 { // both are exact
			b.setNumber(c, float64(digits.Int64())/math.Pow10(int(logical.Scale)))
		} else {
			value, _ := cell.Number(fmt.Sprint(digits, "e", -logical.Scale))
			b.setNumber(c, value)
		}
	case *meta.DateType:
		b.setTime(c, time.Unix(86400*integer(v), 0), time.DateOnly)
	case *meta.TimestampType:
		from.setStamp(b, c, instant(integer(v), logical.Unit))
	case *meta.TimeType:
		b.setTime(c, instant(integer(v), logical.Unit), "15:04:05.999999999")
	case *meta.UUIDType:
		b.setCode(c, []byte(uuid.UUID(v.ByteArray()).String()))
	case *meta.Float16Type:
		b.setNumber(c, cell.Float16(binary.LittleEndian.Uint16(v.ByteArray())))
	case *meta.IntType:
		if logical.IsSigned {
			setInteger(b, c, integer(v))
		} else if v.Kind() == parquet.Int32 {
			b.setNumber(c, float64(v.Uint32()))
		} else {
			setInteger(b, c, v.Uint64())
		}
	default:
		from.setPhysical(b, c, v)
	}
}

func (from *parquetColumn) setPhysical(b *builder, c *column, v parquet.Value) {
	switch v.Kind() {
	case parquet.Boolean:
		b.setCode(c, strconv.AppendBool(nil, v.Boolean()))
	case parquet.Int32, parquet.Int64:
		setInteger(b, c, integer(v))
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, then the Julian day
		const unixEpoch = 2440588
		words := v.Int96()
		from.setStamp(b, c, time.Unix((int64(words[2])-unixEpoch)*86400, int64(words[1])<<32|int64(words[0])))
	case parquet.Float:
		b.setSingle(c, v.Float())
	case parquet.Double:
		b.setNumber(c, v.Double())
	default:
		b.setCode(c, v.ByteArray())
	}
}

func (b *builder) setTime(c *column, t time.Time, layout string) {
	b.setCode(c, t.UTC().AppendFormat(make([]byte, 0, 40), layout))
}

func (from *parquetColumn) setStamp(b *builder, c *column, t time.Time) {
	if from.zone == nil {
		b.setTime(c, t, timestampLayout)
	} else {
		b.setCode(c, t.In(from.zone).AppendFormat(make([]byte, 0, 40), timestampLayout+"-07:00"))
	}
}

// periodSpeller returns what writes a period as pandas does, from its count since 1970, or nil.
func periodSpeller(frequency string) func(ordinal int64) string {
	unit, anchor, _ := strings.Cut(frequency, "-")
	since := func(months, days int64) time.Time { return time.Unix(0, 0).UTC().AddDate(0, int(months), int(days)) }
	switch unit {
	case "Y", "A":
		return func(n int64) string { return since(12*n, 0).Format("2006") }
	case "Q":
		return func(n int64) string { return fmt.Sprint(since(3*n, 0).Year(), "Q", n&3+1) }
	case "M":
		return func(n int64) string { return since(n, 0).Format("2006-01") }
	case "W":
		last := int64(strings.Index("SUN MON TUE WED THU FRI SAT", anchor)/4 - 4)
		return func(n int64) string {
			return since(0, 7*n+last-6).Format(time.DateOnly) + "/" + since(0, 7*n+last).Format(time.DateOnly)
		}
	case "D":
		return func(n int64) string { return since(0, n).Format(time.DateOnly) }
	}
	if seconds := map[string]int64{"h": 3600, "H": 3600, "min": 60, "T": 60, "s": 1, "S": 1}[unit]; seconds > 0 {
		return func(n int64) string { return time.Unix(n*seconds, 0).UTC().Format(time.DateTime) }
	}
	return nil
}

const timestampLayout = "2006-01-02 15:04:05.999999999"

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaled returns the digits of a decimal, which may be big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}

func instant(ticks int64, unit meta.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *meta.MilliSeconds:
		return time.UnixMilli(ticks)
	case *meta.MicroSeconds:
		return time.UnixMicro(ticks)
	}
	return time.Unix(0, ticks)
}

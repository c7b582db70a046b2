package table

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// numberFormat is what a cell's format says that its number means.
type numberFormat struct {
	kind   formatKind
	digits int // of a padded code
}

type formatKind int

const (
	plainFormat formatKind = iota
	paddedFormat
	durationFormat
	timeFormat
	dateFormat
)

// builtinFormats are the ranges of the numbered formats that are not plain, East
// Asian and Thai ones included.
var builtinFormats = []struct {
	first, last int
	kind        formatKind
}{
	{14, 17, dateFormat}, {18, 21, timeFormat}, {22, 22, dateFormat}, {27, 31, dateFormat}, {32, 35, timeFormat},
	{36, 36, dateFormat}, {45, 47, durationFormat}, {50, 58, dateFormat}, {71, 74, dateFormat}, {75, 76, timeFormat},
	{77, 77, dateFormat}, {78, 80, durationFormat}, {81, 81, dateFormat},
}

func (book *workbook) readFormats(name string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := book.decode(name, &styles)
	byID := map[int]numberFormat{}
	for _, builtin := range builtinFormats {
		for id := builtin.first; id <= builtin.last; id++ {
			byID[id] = numberFormat{kind: builtin.kind}
		}
	}
	for _, custom := range styles.Custom {
		byID[custom.ID] = formatOf(custom.Code)
	}
	for _, style := range styles.Cells {
		book.formats = append(book.formats, byID[style.ID])
	}
	return err
}

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|general|standard`)
	formatBrackets = regexp.MustCompile(`\[[^\]]*\]`) // a colour, a condition or a locale
	formatElapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func formatOf(code string) numberFormat {
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return numberFormat{paddedFormat, len(code)}
	}
	code, _, _ = strings.Cut(formatLiterals.ReplaceAllString(strings.ToLower(code), ""), ";")
	elapsed := formatElapsed.MatchString(code)
	switch code = formatBrackets.ReplaceAllString(code, ""); {
	case elapsed:
		return numberFormat{kind: durationFormat}
	case strings.ContainsAny(code, "0#?") && !strings.Contains(code, "s.0"): // digits, with a unit such as m
		return numberFormat{}
	case strings.ContainsAny(code, "yd"):
		return numberFormat{kind: dateFormat}
	case strings.Contains(code, "h"):
		return numberFormat{kind: timeFormat}
	case strings.Contains(code, "s"): // mm:ss
		return numberFormat{kind: durationFormat}
	case strings.Contains(code, "m"):
		return numberFormat{kind: dateFormat}
	}
	return numberFormat{}
}

// spell returns a cell as text: a date as 2024-01-31 however it is shown, a duration
// in seconds, a code with its zeros, and any other number with every stored digit.
func (w *worksheet) spell(c sheetCell, asNumber bool) string {
	if c.format.kind == plainFormat {
		return c.text
	}
	const lastDay, secondsPerDay = 2958465, 86400 // 31 December 9999
	days, ok := cell.Number(c.text)
	w.hadDates = w.hadDates || c.format.kind >= durationFormat
	switch {
	case !ok || math.Abs(days) > lastDay && c.format.kind != paddedFormat:
	case c.format.kind == paddedFormat:
		if days >= 0 && days == math.Trunc(days) {
			return fmt.Sprintf("%0*.0f", min(c.format.digits, 64), days)
		}
	case asNumber && (c.format.kind != durationFormat || w.book.opts.Trained.AsStored):
	case c.format.kind == durationFormat:
		return cell.Format(math.Round(days*secondsPerDay*1e6) / 1e6)
	case days >= 0:
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if w.book.from1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		} else if days < 60 { // Excel counts a 29 February 1900
			epoch = epoch.AddDate(0, 0, 1)
		}
		t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*secondsPerDay*1e3))).UTC()
		if c.format.kind == timeFormat && days < 1 {
			return t.Format("15:04:05.999")
		}
		return strings.TrimSuffix(t.Format(timestampLayout), " 00:00:00")
	}
	return c.text
}

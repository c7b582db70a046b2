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
	kind formatKind
	code string // as the sheet has it or, of a padded code, its zeros and hyphens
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
			byID[id] = numberFormat{builtin.kind, shownFormats[id]}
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
	formatZeros    = regexp.MustCompile(`^0{1,32}(-0{1,32}){0,4}$`)
	unescaped      = strings.NewReplacer(`\-`, "-", `"-"`, "-")
)

func formatOf(code string) numberFormat {
	positive, _, _ := strings.Cut(code, ";")
	if zeros := unescaped.Replace(positive); formatZeros.MatchString(zeros) && zeros != "0" {
		return numberFormat{paddedFormat, zeros}
	}
	return numberFormat{kindOf(code), code}
}

func kindOf(code string) formatKind {
	code, _, _ = strings.Cut(formatLiterals.ReplaceAllString(strings.ToLower(code), ""), ";")
	elapsed := formatElapsed.MatchString(code)
	switch code = formatBrackets.ReplaceAllString(code, ""); {
	case elapsed:
		return durationFormat
	case strings.ContainsAny(code, "0#?") && !strings.Contains(code, "s.0"): // digits, with a unit such as m
		return plainFormat
	case strings.ContainsAny(code, "yd"):
		return dateFormat
	case strings.Contains(code, "h"):
		return timeFormat
	case strings.Contains(code, "s"): // mm:ss
		return durationFormat
	case strings.Contains(code, "m"):
		return dateFormat
	}
	return plainFormat
}

const lastDay, secondsPerDay = 2958465, 86400 // 31 December 9999

// spell returns a cell as text: a date as 2024-01-31 however it is shown, a duration
// in seconds, a code with its zeros, and any other number with every stored digit.
func (w *worksheet) spell(c sheetCell, asNumber bool) string {
	if c.format.kind == plainFormat {
		return c.text
	}
	v, ok := cell.Number(c.text)
	w.respelled = true
	switch {
	case !ok:
	case c.format.kind == paddedFormat: // with zeros alone, it is still a number
		if v >= 0 && v == math.Trunc(v) && (!asNumber || !strings.Contains(c.format.code, "-")) {
			return padded(v, c.format.code)
		}
	case asNumber && (c.format.kind != durationFormat || w.book.opts.Trained.AsStored):
	case c.format.kind == durationFormat:
		if math.Abs(v) <= lastDay {
			return cell.Format(math.Round(v*secondsPerDay*1e6) / 1e6)
		}
	default:
		if t, ok := w.timeOf(c); ok && c.format.kind == timeFormat && v < 1 {
			return t.Format("15:04:05.999")
		} else if ok {
			return strings.TrimSuffix(t.Format(timestampLayout), " 00:00:00")
		}
	}
	return c.text
}

// padded writes a whole number in a pattern such as 00000-0000.
func padded(v float64, pattern string) string {
	code := fmt.Sprintf("%0*.0f", strings.Count(pattern, "0"), v)
	for i := range len(pattern) { // from the right, as extra digits go on the left
		if pattern[len(pattern)-1-i] == '-' {
			code = code[:len(code)-i] + "-" + code[len(code)-i:]
		}
	}
	return code
}

// timeOf reads a cell as a count of days from the workbook's epoch.
func (w *worksheet) timeOf(c sheetCell) (_ time.Time, ok bool) {
	days, ok := cell.Number(c.text)
	if !ok || days < 0 || days > lastDay {
		return time.Time{}, false
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if w.book.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	return time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*secondsPerDay*1e3))).UTC(), true
}

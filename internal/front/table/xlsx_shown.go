package table

import (
	"regexp"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// A model of release 1 knows a sheet's dates, where it took them as categories, by the
// text that the sheet shows or else by their serial numbers.

// shownFormats are the numbered formats of dates and times that read alike in every locale.
var shownFormats = map[int]string{
	14: "mm-dd-yy", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm am/pm", 19: "h:mm:ss am/pm",
	20: "hh:mm", 21: "hh:mm:ss", 22: "m/d/yy hh:mm", 45: "mm:ss", 46: "h:mm:ss",
}

var (
	formatTokens = regexp.MustCompile(`(?i)"[^"]*"|\\.|\[[^\]]*\]|am/pm|y+|m+|d+|h+|s+|.`)
	tokenLayouts = map[string]string{
		"yyyy": "2006", "yy": "06", "mmmm": "January", "mmm": "Jan", "mm": "01", "m": "1",
		"dddd": "Monday", "ddd": "Mon", "dd": "02", "d": "2", "ss": "05", "s": "5", "am/pm": "PM",
	}
	minuteLayouts = map[string]string{"mm": "04", "m": "4"}
)

// shownDate writes t as a format's code shows it in English.
func shownDate(code string, t time.Time) string {
	code, _, _ = strings.Cut(code, ";")
	var shown strings.Builder
	tokens, afterHour := formatTokens.FindAllString(code, -1), false
	for i, token := range tokens {
		lower, rest := strings.ToLower(token), strings.ToLower(strings.Join(tokens[i+1:], ""))
		switch {
		case lower[0] == 'h':
			hour := t.Format("15")
			if strings.Contains(rest, "am/pm") {
				hour = t.Format("03")
			}
			if afterHour = true; lower == "h" {
				hour = strings.TrimPrefix(hour, "0")
			}
			shown.WriteString(hour)
		case minuteLayouts[lower] != "" && (afterHour || strings.HasPrefix(rest, ":s")):
			shown.WriteString(t.Format(minuteLayouts[lower]))
			afterHour = false
		case tokenLayouts[lower] != "":
			shown.WriteString(t.Format(tokenLayouts[lower]))
		case token[0] != '[':
			shown.WriteString(strings.Trim(token, `"\`))
		}
	}
	return shown.String()
}

// categoryPositions returns the categories of a model, by their column's position in a record.
func categoryPositions(f *records, b *builder) map[int]map[string]bool {
	positions := map[int]map[string]bool{}
	for _, in := range b.opts.Like.Inputs() {
		for position, j := range f.slots {
			if in.Kind == dataset.Category && j >= 0 && cell.SameName(in.Name, b.columns[j].name) {
				positions[position] = map[string]bool{}
				for _, name := range in.Categories {
					positions[position][name] = true
				}
			}
		}
	}
	return positions
}

// asCategory returns the spelling of a formatted number that is among the categories, if any is.
func (w *worksheet) asCategory(c sheetCell, categories map[string]bool) string {
	usual := w.spell(c, false)
	spellings := []string{c.text, usual}
	if t, ok := w.timeOf(c); ok {
		spellings = []string{shownDate(c.format.code, t), c.text, usual}
	}
	for _, spelling := range spellings {
		if categories[spelling] {
			return spelling
		}
	}
	if c.format.kind != paddedFormat {
		w.book.note("line %d: the model, of release 1, knows dates only as its training sheet showed them; "+
			"if %s was among them, fit it again", w.line, usual)
	}
	return usual
}

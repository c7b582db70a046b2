package table

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// untidyCells are what a long file may hold after its first thousand rows have looked harmless.
var untidyCells = []string{
	"", " ", "NA", "?", "null", "007", "1.50", "-999", "-999.0", "1e3", "1e999", "12345678901234567891", "$5", "€5", "12%", "oops",
	" 4 ", "e\u0301lm", "élm", "Total", "# note", "a", `"1,5"`, `"1,234"`, `"a ""b"""`, "\"two\nlines\"", `"q\"r"`, `5" pipe`, `""`,
	"a text that is too long for a key", "a text that is too long for a kez", "a de\u0301composed text that is too long", "\ufeff3", "2024-01-31",
}

// untidyFile returns CSV or JSON Lines with a few such cells and odd lines, and sometimes one that is an error.
func untidyFile(rng *rand.Rand, json bool) string {
	var file strings.Builder
	names, rarity := []string{"a", "b", "c", "d", "e"}, 20+rng.IntN(3000)
	end, quoted, turn := []string{"\n", "\n", "\r\n", "\r"}[rng.IntN(4)], rng.IntN(3) == 0, rng.IntN(len(names))
	odd := []string{"", ",,,,", "a,b,c,d,e", "# a comment", "total,1,2,3,4"}
	bad := []string{"1,2", "1,2,3,4,5,6", "1,\xff,3,4,5", `1,"open,3,4,5`}
	if json {
		odd = []string{"", "{}", `{"b": NaN}`, ` {"e" : true, "a":null} `, `{"new":1}`, `{"in":{"x":1,"y":"\u00e9"}}`, `{"list":[1]}`}
		bad = []string{`{"a":1,"a":2}`, `{"a":[1]}`, `{"a":{"b":1}}`, `{"a":01}`, "[1]", "{\"a\":\"\xff\"}"}
	} else {
		file.WriteString("a,b,c,d,e" + end)
	}
	for row := range 1100 + rng.IntN(4000) {
		cells := []string{
			strconv.Itoa(rng.IntN(200) - 20), fmt.Sprint(rng.NormFloat64()), []string{"oak", "elm", "", "ash"}[rng.IntN(4)],
			"u" + strconv.Itoa(rng.IntN(3000)), strconv.Itoa(rng.IntN(3)),
		}
		cells = slices.Concat(cells[turn:], cells[:turn])
		for j, text := range cells {
			untidy := row > 1000 && rng.IntN(rarity) == 0
			if untidy {
				cells[j] = untidyCells[rng.IntN(len(untidyCells))]
			} else if quoted && !json {
				cells[j] = `"` + text + `"`
			}
			if json && (untidy || !isNumber(text)) {
				cells[j] = fmt.Sprintf("%q:%q", names[j], cells[j])
			} else if json {
				cells[j] = fmt.Sprintf("%q:%s", names[j], text)
			}
		}
		line := strings.Join(cells, ",")
		if json {
			line = "{" + line + "}"
		}
		if row > 1000 && rng.IntN(rarity) == 0 {
			line = odd[rng.IntN(len(odd))]
		} else if row > 1000 && rng.IntN(15_000) == 0 {
			line = bad[rng.IntN(len(bad))]
		}
		file.WriteString(line + end)
	}
	return file.String()
}

func untidyOptions(rng *rand.Rand) Options {
	return []Options{
		{}, {}, {Missing: []string{"-999", "oops"}}, {Keep: []string{"c", "a"}, Ignore: []string{"b"}}, {NotMissing: []string{"NA"}},
		{Uses: []string{"a", "c", "d"}, EveryRow: true}, {MaxMemory: 1 << 20}, {MaxMemory: 400 << 10}, {Categorical: []string{"a", "b"}},
	}[rng.IntN(9)]
}

// transcript returns all that reading tells: the cells with their lines, the notes and any error.
func transcript(from io.Reader, opts Options, whole bool) (told []string) {
	opts.Stdin, opts.Note = from, func(note string) { told = append(told, note) }
	visit := func(b Batch) error {
		told = append(told, fmt.Sprint(b.Table.Reading(), b.Kept))
		for _, c := range b.Table.Columns() {
			told = append(told, fmt.Sprintf("%s %v %b %q", c.Name, c.Marks, c.Numbers, c.Texts))
		}
		for i := 0; i < b.Table.Len(); i += 7 {
			told = append(told, b.Table.Place(i))
		}
		return nil
	}
	err := run(context.Background(), "-", &opts, whole, visit)
	return append(told, fmt.Sprint(err))
}

// lineByLine gives one line to each read, so that no block is ever in memory.
type lineByLine struct{ text string }

func (r *lineByLine) Read(p []byte) (int, error) {
	if r.text == "" {
		return 0, io.EOF
	}
	n := copy(p, r.text[:min(len(r.text), strings.IndexAny(r.text, "\r\n")+1)])
	r.text = r.text[n:]
	return n, nil
}

func TestLongTextsWithDecomposedAccentsAreRead(t *testing.T) {
	const composed, decomposed = "Saint-\u00c9tienne-du-Rouvray", "Saint-E\u0301tienne-du-Rouvray"
	for _, rows := range []int{2, 3000} {
		for head, line := range map[string]string{"size,town\n": "1,%s\n", "": `{"size":1,"town":"%s"}` + "\n"} {
			text := head + strings.Repeat(fmt.Sprintf(line, decomposed), rows)
			table, err := Read(t.Context(), "-", &Options{Stdin: strings.NewReader(text)})
			if err != nil {
				t.Fatal(err)
			}
			if got := table.Columns()[1].Texts; !slices.Equal(got, slices.Repeat([]string{composed}, rows)) {
				t.Errorf("%d rows of %q give the towns %+q", rows, line, slices.Compact(got))
			}
		}
	}
}

func TestBlocksReadAsSingleLinesDo(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text, opts, whole := untidyFile(rng, seed%3 == 0), untidyOptions(rng), rng.IntN(2) == 0
		got, want := transcript(strings.NewReader(text), opts, whole), transcript(&lineByLine{text}, opts, whole)
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: blocks end with %.200q, and single lines with %.200q", seed, got[len(got)-1], want[len(want)-1])
		}
	}
}

// The file is long enough for several threads, batches and dictionaries.
func TestALongFileHasEveryCellInItsPlace(t *testing.T) {
	type record struct {
		Count  *int64   `parquet:"count,optional"`
		Mass   *float64 `parquet:"mass,optional,dict"`
		Tree   *string  `parquet:"tree,optional,dict"`
		Person string   `parquet:"person"`
	}
	rng, records := rand.New(rand.NewPCG(1, 2)), make([]record, 45_000)
	want := make([][]string, len(records))
	var csv, jsonl, stored strings.Builder
	csv.WriteString("count,mass,tree,person\n")
	for i := range records {
		r := record{new(rng.Int64N(1000)), new(math.Round(1e4*rng.NormFloat64()) / 16), new([]string{"oak", "elm", "a, b"}[rng.IntN(3)]), fmt.Sprint("p", rng.IntN(1e5))}
		if i%9001 == 9000 {
			*r.Count += 1 << 60
		}
		want[i] = []string{fmt.Sprint(*r.Count), fmt.Sprint(*r.Mass), *r.Tree, r.Person}
		members := fmt.Sprintf(`"count":%d,"mass":%v,"tree":%q,`, *r.Count, *r.Mass, *r.Tree)
		if rng.IntN(10) == 0 {
			r.Count, r.Mass, r.Tree, want[i], members = nil, nil, nil, []string{"", "", "", r.Person}, ""
		}
		records[i] = r
		fmt.Fprintf(&csv, "%s,%s,%q,%s\n", want[i][0], want[i][1], want[i][2], r.Person)
		fmt.Fprintf(&jsonl, "{%s\"person\":%q}\n", members, r.Person)
	}
	must(0, parquet.Write(&stored, records, parquet.MaxRowsPerRowGroup(20_000), parquet.PageBufferSize(5000)))
	for name, text := range map[string]string{"a.csv": csv.String(), "a.jsonl": jsonl.String(), "a.parquet": stored.String()} {
		path, done := writeFile(t, t.TempDir(), name, text), 0
		check := func(b Batch) error {
			for j, c := range b.Table.Columns() {
				for i := range b.Table.Len() {
					if c.Text(i) != want[done+i][j] {
						return fmt.Errorf("%s has %q for %q", b.Table.Place(i), c.Text(i), want[done+i][j])
					}
				}
			}
			done += b.Table.Len()
			return nil
		}
		if err := Stream(t.Context(), path, nil, check); err != nil || done != len(want) {
			t.Errorf("%s in batches: %d rows, %v", name, done, err)
		}
		done = 0
		if err := check(must(ReadBatch(t.Context(), path, nil))); err != nil || done != len(want) {
			t.Errorf("%s: %d rows, %v", name, done, err)
		}
	}
}

func TestLongNumbersRoundAsStrconvDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range 200_000 {
		digits := strconv.FormatUint(rng.Uint64()>>rng.IntN(14), 10)
		if i%2 == 0 { // halfway between two floats, or next to that
			digits = strconv.FormatUint((1<<53|rng.Uint64()>>11|1)*powersOf5[3]+uint64(rng.IntN(3))-1, 10) + "e-3"
		} else {
			cut := rng.IntN(len(digits))
			digits = digits[:cut] + "." + digits[cut:] + []string{"", "", "e-9", "E+2", "e-30"}[rng.IntN(5)]
		}
		text := []string{"", "-", "000"}[rng.IntN(3)] + digits
		if got, ok := parsePlain([]byte(text), '.'); !ok || got != must(strconv.ParseFloat(text, 64)) {
			t.Fatalf("%s was read as %v, %v", text, got, ok)
		}
	}
}
